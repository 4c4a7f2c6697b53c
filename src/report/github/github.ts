import { appendFileSync } from 'node:fs';
import { messageOf } from '../../model/errors.js';
import type { ResultEvent } from '../../model/events.js';
import { Board } from '../board.js';
import type { Reporter } from '../reporter.js';
import type { Sink } from '../sink.js';
import { phaseTitle } from '../wording.js';
import { annotations } from './annotations.js';
import { stepSummary } from './step-summary.js';

/** Adds groups, annotations and a step summary to a log. The result stays outside any group, and last. */
export function githubReporter(log: Reporter, sink: Sink, env: NodeJS.ProcessEnv): Reporter {
  const board = new Board();
  let inGroup = false;

  function endGroup() {
    if (inGroup) sink.write('::endgroup::\n');
    inGroup = false;
  }

  function writeSummary(result: ResultEvent, path: string) {
    try {
      appendFileSync(path, stepSummary(result, board));
    } catch (error) {
      log.report({ type: 'notice', level: 'warning', message: `The step summary is missing: ${messageOf(error)}` });
    }
  }

  return {
    report(event) {
      board.update(event);
      if (event.type === 'phase' && event.state === 'started' && board.start.command !== 'diff') {
        endGroup();
        sink.write(`::group::Phase ${board.current.number}: ${phaseTitle(event.phase)}\n`);
        inGroup = true;
      }
      // A phase's closing line, with its counts, shows while the group is folded.
      if (event.type === 'result' || (event.type === 'phase' && event.state !== 'started')) endGroup();
      if (event.type === 'result') {
        sink.write(annotations(event, board, env.GITHUB_WORKSPACE ?? '.'));
        if (env.GITHUB_STEP_SUMMARY) writeSummary(event, env.GITHUB_STEP_SUMMARY);
      }
      log.report(event);
    },
    close() {
      endGroup();
      return log.close();
    },
  };
}
