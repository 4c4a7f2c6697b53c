import type { TargetsEvent } from '../../model/targets.js';
import type { LoggerOptions } from '../logger.js';
import { noticeReporter } from '../notices.js';
import type { Reporter } from '../reporter.js';
import { TargetsProgress } from './progress.js';
import { isFinal, perTarget, type Waves } from './route.js';
import { summarizeTargets, summaryRows } from './summary.js';

/** For a terminal and a command whose answer is on stdout: only notices and errors, and the table after a failure. */
export function targetsNotices(
  stream: NodeJS.WriteStream,
  options: LoggerOptions,
  waves: Waves,
): Reporter<TargetsEvent> {
  const progress = new TargetsProgress(waves);
  const notices = perTarget(progress.targets, ({ name }) =>
    noticeReporter({ ...options, target: { name, tag: progress.tag(name) } }, false),
  );
  return {
    report(event) {
      progress.update(event);
      notices.report(event);
      const summary = isFinal(event) && summarizeTargets(event, progress, true);
      if (!summary) return;
      const rows = summaryRows(summary, { paint: options.paint, width: (stream.columns || 80) - 1 });
      options.sink.write(`${rows.join('\n')}\n`);
    },
    close: notices.close,
  };
}
