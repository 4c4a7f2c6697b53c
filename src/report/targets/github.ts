import { groupBy } from '../../model/collections.js';
import { formatProblem } from '../../model/errors.js';
import type { TargetsEvent, TargetsResult } from '../../model/targets.js';
import { count, listSome } from '../../model/text.js';
import { type ReporterOptions, stepSummaryPath } from '../create-reporter.js';
import { annotations, type Finding, findingsOf } from '../github/annotations.js';
import { appendSummary } from '../github/github.js';
import { stepSummary } from '../github/step-summary.js';
import { createLogger, type LoggerOptions } from '../logger.js';
import { cell, code } from '../markdown/text.js';
import type { Reporter } from '../reporter.js';
import { RunProgress } from '../run-progress.js';
import { type FailedTarget, failedTargets } from './failed.js';
import { TargetsProgress } from './progress.js';
import { anonymous } from './repeats.js';
import { isFinal, type Waves } from './route.js';
import { COLUMNS, summarizeTargets, type TargetsSummary } from './summary.js';

// GitHub drops a summary that is larger than 1 MiB.
const MAX_SUMMARY_BYTES = 900_000;

/** GitHub shows few annotations, so targets with the same problem share one. */
function findings(failed: FailedTarget[]): Finding[] {
  const all = failed.flatMap(({ target, result, progress }) =>
    findingsOf(result, progress).map((finding) => ({ target, finding })),
  );
  const groups = groupBy(all, ({ target, finding }) => anonymous(formatProblem(finding), target));
  return [...groups.values()].flatMap((group) => {
    const names = listSome([...new Set(group.map(({ target }) => target.name))], 3);
    return group.slice(0, 1).map(({ finding }) => ({
      ...finding,
      title: `${names}: ${finding.title}`,
      message: `[${names}] ${finding.message}`,
    }));
  });
}

function markdown({ rows, title, advice }: TargetsSummary, failed: FailedTarget[]): string {
  const columns = COLUMNS.filter((column) => rows.some((row) => column.cell(row).text));
  const line = (cells: string[]) => `| ${cells.join(' | ')} |\n`;
  const head = [
    `\n## ${title.text}\n\n`,
    ...advice.map(({ text }) => `${text}\n\n`),
    line(columns.map((column) => column.title)),
    line(columns.map(() => '---')),
  ];
  const parts = [
    ...rows.map((row) => () => line(columns.map((column) => cell(column.cell(row).text)))),
    ...failed.map((one) => () => `\n## Target ${code(one.target.name)}\n${stepSummary(one.result, one.progress)}`),
  ];
  let text = head.join('');
  let bytes = Buffer.byteLength(text);
  for (const [index, make] of parts.entries()) {
    const part = make();
    bytes += Buffer.byteLength(part);
    if (bytes > MAX_SUMMARY_BYTES) {
      const left = count(Math.min(failed.length, parts.length - index), 'target');
      return `${text}\nThe rest does not fit here. The log explains the other ${left}.\n\n`;
    }
    text += part;
  }
  return `${text}\n`;
}

/** Annotations and a step summary. There are no groups, because those of several targets would interleave. */
export function targetsOnGitHub(options: ReporterOptions, style: LoggerOptions, waves: Waves): Reporter<TargetsEvent> {
  const progress = new TargetsProgress(waves);
  const log = createLogger({ ...style, verbosePrefix: false }, new RunProgress());

  function finish(result: TargetsResult) {
    const failed = failedTargets(result, progress.start);
    style.sink.write(annotations(findings(failed), options.env));
    const path = stepSummaryPath(options);
    const summary = summarizeTargets(result, progress);
    const warning = path && summary && appendSummary(path, markdown(summary, failed));
    if (warning) log('warn', [{ text: warning, tone: 'warning' }]);
  }

  return {
    report(event) {
      progress.update(event);
      if (isFinal(event)) finish(event);
    },
    close: style.sink.flushed,
  };
}
