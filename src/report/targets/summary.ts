// The end of a run on several targets: a table, the result, and what to do next.
import { formatDuration } from '../../model/duration.js';
import { formatProblem } from '../../model/errors.js';
import type { Command } from '../../model/events.js';
import type { TargetResult, TargetsResult } from '../../model/targets.js';
import { failuresOf, headline } from '../failures.js';
import type { Line } from '../line.js';
import { plainLines } from '../plain-text.js';
import { isPreview } from '../preview.js';
import { render, type Sheet } from '../releases/page.js';
import { type Column, table } from '../releases/table.js';
import { TONES } from '../summary.js';
import { clip } from '../terminal/rows.js';
import { OUTCOMES, RESULTS } from '../wording.js';
import { type FailedTarget, failedTargets } from './failed.js';
import type { TargetsProgress } from './progress.js';

const MOST_NOTE_CHARACTERS = 200;
const READ_ONLY: Command[] = ['watch', 'status', 'history'];
const RESUMABLE: Command[] = ['deploy', 'global-deploy'];

export interface TargetRow extends TargetResult {
  note: string;
}

export interface TargetsSummary {
  rows: TargetRow[];
  /** Names the targets that have no row. */
  omitted?: Line[];
  title: Line;
  advice: Line[];
}

export const COLUMNS: Column<TargetRow>[] = [
  { title: 'TARGET', cell: ({ name }) => ({ text: name }) },
  {
    title: 'STATUS',
    cell: ({ status }) =>
      status === 'not-attempted' ? { text: OUTCOMES[status], tone: 'quiet' } : { text: status, tone: TONES[status] },
  },
  { title: 'CONTEXT', cell: ({ context }) => ({ text: context }) },
  { title: 'NAMESPACE', cell: ({ namespace }) => ({ text: namespace }) },
  { title: 'RELEASE', cell: ({ revision = '' }) => ({ text: String(revision) }) },
  {
    title: 'TIME',
    cell: ({ status, durationMs }) => ({ text: status === 'not-attempted' ? '' : formatDuration(durationMs) }),
  },
  { title: 'NOTE', cell: ({ note }) => ({ text: note }), wraps: true },
];

function firstCause({ result: { resources, errors }, progress }: FailedTarget): string {
  const [failure] = failuresOf(resources);
  if (failure) return [headline(failure, progress), failure[0].message ?? []].flat().join(': ');
  return errors[0] ? formatProblem(errors[0]) : '';
}

function rowsOf(result: TargetsResult, { start }: TargetsProgress): TargetRow[] {
  const failed = new Map(failedTargets(result, start).map((one) => [one.target.name, one]));
  return result.targets.map((target) => {
    const failure = failed.get(target.name);
    if (!failure) return { ...target, note: target.resumed ? 'already had this release' : '' };
    const [cause = ''] = plainLines(firstCause(failure));
    return { ...target, note: clip(cause, MOST_NOTE_CHARACTERS) };
  });
}

function advice({ status, targets }: TargetsResult, { start, wave }: TargetsProgress): string[] {
  if (status === 'success' || !start || isPreview(start) || READ_ONLY.includes(start.command)) return [];
  if (!targets.some((target) => target.status === 'success')) return wave === 0 ? ['No target was changed.'] : [];
  const stay = `${wave > 1 ? 'Earlier waves, and any other target that succeeded,' : 'The targets that succeeded'} stay as they are.`;
  return RESUMABLE.includes(start.command) ? [stay, 'Run the command again to go on where it stopped.'] : [stay];
}

/** If the command's answer is on stdout, a success has no summary. */
export function summarizeTargets(
  result: TargetsResult,
  progress: TargetsProgress,
  quiet = false,
): TargetsSummary | undefined {
  if (result.status === 'success' && (quiet || (progress.start && isPreview(progress.start)))) return undefined;
  return {
    rows: rowsOf(result, progress),
    title: { text: RESULTS[result.status], tone: TONES[result.status] },
    advice: advice(result, progress).map((text) => ({ text })),
  };
}

/** The summary as a terminal shows it. */
export function summaryRows({ rows, omitted = [], title, advice }: TargetsSummary, sheet: Sheet): string[] {
  return ['', ...table(rows, COLUMNS, 2, sheet), ...render([...omitted, { text: '' }, title, ...advice], sheet)];
}
