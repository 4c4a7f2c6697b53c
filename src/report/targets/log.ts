import type { TargetsEvent, TargetsResult } from '../../model/targets.js';
import { createPaint } from '../line.js';
import { heading, logReporter } from '../log.js';
import { createLogger, type LoggerOptions } from '../logger.js';
import { noticeReporter } from '../notices.js';
import { isPreview } from '../preview.js';
import { table } from '../releases/table.js';
import type { Reporter } from '../reporter.js';
import { RunProgress } from '../run-progress.js';
import { TargetsProgress } from './progress.js';
import { isFinal, perTarget, type Waves } from './route.js';
import { COLUMNS, summarizeTargets } from './summary.js';

/** Each target has a log of its own, whose lines are written at once with its tag. */
export function targetsLog(options: LoggerOptions, waves: Waves, quiet = false): Reporter<TargetsEvent> {
  const progress = new TargetsProgress(waves);
  const log = createLogger({ ...options, verbosePrefix: false }, new RunProgress());
  const logs = perTarget(progress.targets, ({ name }) => {
    const own = { ...options, target: { name, tag: progress.tag(name) } };
    return quiet ? noticeReporter(own, true) : logReporter(own);
  });

  function logSummary(result: TargetsResult) {
    const summary = summarizeTargets(result, progress, quiet);
    if (!summary) return;
    const rows = table(summary.rows, COLUMNS, 2, { paint: createPaint(false), width: Number.POSITIVE_INFINITY });
    const lines = [heading({ text: 'Targets' }), ...rows.map((text) => ({ text })), heading(summary.title)];
    log(result.status === 'success' ? 'info' : 'fatal', [...lines, ...summary.advice]);
  }

  return {
    report(event) {
      const begins = progress.update(event);
      if (isFinal(event)) return logSummary(event);
      if (begins === 'run' && event.type === 'start' && !quiet && !isPreview(event)) {
        log('info', [{ text: progress.openingLine(event) }]);
      }
      if (begins === 'wave') log('info', [heading({ text: progress.waveTitle() })]);
      if (event.type === 'target' && event.state === 'waiting') {
        const text = `Waiting for wave ${progress.waveOf(event.target)}`;
        log('info', [{ margin: progress.tag(event.target), text, tone: 'quiet' }]);
      }
      logs.report(event);
    },
    close: logs.close,
  };
}
