import { formatDuration } from '../model/duration.js';
import { formatProblem } from '../model/errors.js';
import type { Action, ResourceResult, ResultEvent, Status } from '../model/events.js';
import { count, listSome } from '../model/text.js';
import type { Board } from './board.js';
import { explainFailures } from './failures.js';
import type { Line, Tone } from './line.js';
import { RESULTS, tally } from './wording.js';

const TONES: Record<Status, Tone> = { success: 'good', failure: 'bad', timeout: 'warning', interrupted: 'warning' };
const WRITES: Action[] = ['created', 'configured', 'replaced', 'serverside-applied', 'unchanged'];

export interface Summary {
  /** `Result: SUCCESS`. */
  title: Line;
  /** Ends with the explanation of whatever went wrong. */
  body: Line[];
}

/** `4 applied (1 created, 1 configured, 2 unchanged), 1 pruned, 1 skipped`. */
function countActions(resources: ResourceResult[]): string {
  const actions = resources.map(({ action }) => action);
  const written = actions.filter((action) => WRITES.includes(action));
  const others = tally(actions.filter((action) => !WRITES.includes(action)));
  return [written.length > 0 && `${written.length} applied (${tally(written)})`, others].filter(Boolean).join(', ');
}

function counts({ resources, durationMs }: ResultEvent, { start }: Board): string {
  const writes = !['diff', 'watch', 'run'].includes(start.command);
  const text = writes ? countActions(resources) : tally(resources.flatMap(({ verdict }) => verdict ?? []));
  return text ? `${text} in ${formatDuration(durationMs)}` : `Ended after ${formatDuration(durationMs)}`;
}

/** What a count alone would hide. */
function remarks({ resources }: ResultEvent, board: Board): Line[] {
  const lines = resources
    .filter(({ action }) => action === 'prune-skipped')
    .map((spared): Line => {
      const guard = spared.reason ? ` (${spared.reason})` : '';
      return { text: `Not pruned${guard}: ${board.name(spared)}${spared.message ? `: ${spared.message}` : ''}` };
    });
  const list = (label: string, test: (resource: ResourceResult) => boolean | undefined, tone?: Tone) => {
    const names = resources.filter(test).map((resource) => board.name(resource));
    if (names.length > 0) lines.push({ text: `${label}: ${listSome(names, 20)}`, tone });
  };
  list('Pruned', ({ action }) => action === 'pruned');
  list('Unverified', ({ verdict }) => verdict === 'unverified', 'warning');
  list('Rolled back', ({ rolledBack }) => rolledBack, 'warning');
  return lines;
}

function problems({ errors, status }: ResultEvent): Line[] {
  if (errors.length === 0) return [];
  const lines = errors.map((problem) => ({ text: formatProblem(problem), tone: TONES[status] }));
  const several = status === 'failure' && errors.length > 1;
  return [{ text: '' }, ...(several ? [{ text: `${count(errors.length, 'problem')}:` }] : []), ...lines];
}

/** A diff that worked has none: its output is the answer. */
export function summarize(result: ResultEvent, board: Board): Summary | undefined {
  if (board.start.command === 'diff' && result.status === 'success') return undefined;
  return {
    title: { text: RESULTS[result.status], tone: TONES[result.status] },
    body: [
      { text: counts(result, board) },
      ...remarks(result, board),
      ...problems(result),
      ...explainFailures(result.resources, board),
    ],
  };
}
