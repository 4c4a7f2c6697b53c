import type { ResourceResult } from '../model/events.js';
import { listSome } from '../model/text.js';
import type { Board } from './board.js';
import type { Line } from './line.js';
import { LOG_MARGIN } from './task-logs.js';

/** Objects that failed in the same way. The first stands for the rest. */
export type Failure = [ResourceResult, ...ResourceResult[]];

const FOLD_FROM = 3;
const EXPLAINED_IN_FULL = 5;

function hasFailed({ action, verdict }: ResourceResult): boolean {
  return action === 'failed' || verdict === 'failed' || verdict === 'timed-out';
}

/** The cause and the last words in each log, without the object's own names or the log's times and counters. */
function signature({ kind, name, verdict, reason, message = '', explanation }: ResourceResult): string {
  const anonymous = (text: string) =>
    text
      .split(/([^\w.-]+)/)
      .filter((word) => word !== name && !word.startsWith(`${name}-`))
      .join('');
  const lastWords = explanation?.logs.map(({ lines }) => anonymous(lines.at(-1) ?? '').replace(/\d+/g, ''));
  return JSON.stringify([kind, verdict, reason, anonymous(message), lastWords]);
}

/** Failures come before timeouts, which are often only their consequence. */
export function failuresOf(resources: ResourceResult[]): Failure[] {
  const groups = new Map<string, Failure>();
  const isTimeout = (resource: ResourceResult) => Number(resource.verdict === 'timed-out');
  for (const resource of resources.filter(hasFailed).sort((a, b) => isTimeout(a) - isTimeout(b))) {
    const key = signature(resource);
    if (!groups.get(key)?.push(resource)) groups.set(key, [resource]);
  }
  return [...groups.values()].flatMap((group) =>
    group.length >= FOLD_FROM ? [group] : group.map((resource): Failure => [resource]),
  );
}

/** `Deployment/web timed out`. */
export function headline([first, ...rest]: Failure, board: Board): string {
  const subject = board.name(first) + (rest.length > 0 ? ` and ${rest.length} more` : '');
  if (first.action === 'failed') return `${subject} could not be ${first.phase === 'prune' ? 'pruned' : 'written'}`;
  return `${subject} ${first.verdict === 'timed-out' ? 'timed out' : 'failed'}`;
}

function evidence({ explanation }: ResourceResult): Line[] {
  const lines: Line[] = [];
  if (explanation?.events.length) lines.push({ text: 'Warning events:', margin: '  ', tone: 'quiet' });
  for (const { object, reason, message, count } of explanation?.events ?? []) {
    lines.push({ text: `${object}: ${reason}: ${message}${count > 1 ? ` (${count} times)` : ''}`, margin: '    ' });
  }
  for (const { pod, container, lines: tail } of explanation?.logs ?? []) {
    const end = tail.length > 0 ? ' ends:' : ' is empty.';
    lines.push({ text: `The log of ${pod} (container ${container})${end}`, margin: '  ', tone: 'quiet' });
    lines.push(...tail.map((text) => ({ text, margin: LOG_MARGIN })));
  }
  return lines;
}

function explain(failure: Failure, board: Board, inFull: boolean): Line[] {
  const [first, ...rest] = failure;
  const place = first.file === undefined ? '' : ` (${first.file}${first.line === undefined ? '' : `:${first.line}`})`;
  const others = rest.map((resource) => board.name(resource));
  const hint = first.explanation?.hint;
  const lines: (Line | false)[] = [
    { text: '' },
    { text: headline(failure, board) + place, tone: first.verdict === 'timed-out' ? 'warning' : 'bad' },
    { text: first.message ?? first.reason ?? 'No cause was given.', margin: '  ' },
    others.length > 0 && { text: `Likewise: ${listSome(others, 10)}`, margin: '  ' },
    ...(inFull ? evidence(first) : []),
    hint !== undefined && { text: `What to do: ${hint}`, margin: '  ', tone: 'heading' },
  ];
  return lines.filter((line) => line !== false);
}

/** Those with their evidence go last, where a person looks first. */
export function explainFailures(resources: ResourceResult[], board: Board): Line[] {
  const failures = failuresOf(resources);
  return [
    ...failures.slice(EXPLAINED_IN_FULL).flatMap((failure) => explain(failure, board, false)),
    ...failures.slice(0, EXPLAINED_IN_FULL).flatMap((failure) => explain(failure, board, true)),
  ];
}
