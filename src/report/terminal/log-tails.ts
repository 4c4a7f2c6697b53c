import type { LogEvent, ResourceResult } from '../../model/events.js';
import { refKey } from '../../model/object.js';
import type { Line } from '../line.js';
import type { RunProgress } from '../run-progress.js';
import { createLogFormat } from '../task-logs.js';

const TAIL_LINES = 6;
/** More than a window shows of a line, even with its colours. Every frame sanitizes the tail anew. */
const SHOWN_LENGTH = 4000;

/** Keeps the last log lines of each running task for the task list. Older lines move to the scrollback. */
export function createLogTails(progress: RunProgress, print: (lines: Line[]) => void) {
  const format = createLogFormat(progress);
  const held = new Map<string, { text: string; lines: Line[] }[]>();

  function release(key: string, keep = 0) {
    const tail = held.get(key) ?? [];
    for (const { lines } of tail.splice(0, tail.length - keep)) print(lines);
  }

  return {
    add(event: LogEvent) {
      const key = refKey(event.resource);
      const tail = held.get(key) ?? [];
      held.set(key, tail);
      tail.push({ text: event.text.slice(0, SHOWN_LENGTH), lines: format(event) });
      release(key, progress.current.waits.has(key) ? TAIL_LINES : 0);
    },
    release,
    releaseAll() {
      for (const key of held.keys()) release(key);
    },
    /** A failed task's log is printed just above its explanation, so the explanation repeats only the last lines. */
    abridge(resource: ResourceResult): ResourceResult {
      const { explanation } = resource;
      if (!explanation || !held.has(refKey(resource))) return resource;
      const logs = explanation.logs.map((log) => ({ ...log, lines: log.lines.slice(-TAIL_LINES) }));
      return { ...resource, explanation: { ...explanation, logs } };
    },
    texts: () => new Map([...held].map(([key, tail]) => [key, tail.map(({ text }) => text)])),
  };
}
