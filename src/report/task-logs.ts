import type { LogEvent } from '../model/events.js';
import type { Line } from './line.js';
import { oneLine } from './plain-text.js';
import type { RunProgress } from './run-progress.js';

export const LOG_MARGIN = '  │ ';

/** Gives each container's log a heading, and each line a prefix while several logs could interleave. */
export function createLogFormat(progress: RunProgress): (event: LogEvent) => Line[] {
  const containersByPod = new Map<string, Set<string>>();
  let run = progress.current;
  let severalTasks = false;

  function countRunningTasks(): number {
    return progress.waits().filter(({ resource }) => resource.kind === 'Pod' || resource.kind === 'Job').length;
  }

  return ({ resource, pod, container, text }) => {
    if (run !== progress.current) containersByPod.clear();
    run = progress.current;

    const lines: Line[] = [];
    const containers = containersByPod.get(pod) ?? new Set();
    if (!containers.has(container)) {
      containersByPod.set(pod, containers.add(container));
      severalTasks = containersByPod.size > 1 || countRunningTasks() > 1;
      const source = `${pod === resource.name ? '' : `pod ${pod}, `}container ${container}`;
      lines.push({ text: `Log of ${progress.name(resource)} (${source}):`, tone: 'quiet' });
    }
    const label = [...(severalTasks ? [pod] : []), ...(containers.size > 1 ? [container] : [])].join('/');
    return [...lines, { text, margin: label ? `  ${oneLine(label)} │ ` : LOG_MARGIN }];
  };
}
