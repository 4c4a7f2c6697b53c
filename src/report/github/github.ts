import { appendFileSync } from 'node:fs';
import { messageOf } from '../../model/errors.js';
import { isPreview } from '../preview.js';
import type { Reporter } from '../reporter.js';
import { RunProgress } from '../run-progress.js';
import type { Sink } from '../sink.js';
import { phaseTitle } from '../wording.js';
import { annotations, findingsOf } from './annotations.js';
import { stepSummary } from './step-summary.js';

/** Returns a warning if that fails. */
export function appendSummary(path: string, markdown: string): string | undefined {
  try {
    appendFileSync(path, markdown);
    return undefined;
  } catch (error) {
    return `Could not write the step summary: ${messageOf(error)}`;
  }
}

/** Adds groups, annotations and a step summary to a log. The result is printed last, outside any group. */
export function githubReporter(log: Reporter, sink: Sink, env: NodeJS.ProcessEnv, summaryPath?: string): Reporter {
  const progress = new RunProgress();
  let inGroup = false;

  function endGroup() {
    if (inGroup) sink.write('::endgroup::\n');
    inGroup = false;
  }

  return {
    report(event) {
      progress.update(event);
      if (event.type === 'phase' && event.state === 'started' && !isPreview(progress.start)) {
        endGroup();
        sink.write(`::group::Phase ${progress.current.number}: ${phaseTitle(event.phase, progress.start)}\n`);
        inGroup = true;
      }
      // End the group first, so that the phase's closing line is visible while the group is collapsed.
      if (event.type === 'result' || (event.type === 'phase' && event.state !== 'started')) endGroup();
      if (event.type === 'result') {
        sink.write(annotations(findingsOf(event, progress), env));
        const message = summaryPath && appendSummary(summaryPath, stepSummary(event, progress));
        if (message) log.report({ type: 'notice', level: 'warning', message });
      }
      log.report(event);
    },
    close() {
      endGroup();
      return log.close();
    },
  };
}
