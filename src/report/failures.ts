import { formatPlace } from '../model/errors.js';
import type { ResourceResult } from '../model/events.js';
import { listSome } from '../model/text.js';
import type { Line } from './line.js';
import type { RunProgress } from './run-progress.js';
import { LOG_MARGIN } from './task-logs.js';
import { outcomeWord } from './wording.js';

/** Objects that failed in the same way. The first represents the group. */
export type Failure = [ResourceResult, ...ResourceResult[]];

const FOLD_FROM = 3;
const EXPLAINED_IN_FULL = 5;

function hasFailed({ action, verdict }: ResourceResult): boolean {
  return action === 'failed' || verdict === 'failed' || verdict === 'timed-out';
}

/** A key for grouping failures: the cause and the last line of each log, without object names and numbers. */
export function signature({ kind, name, verdict, reason, message = '', explanation }: ResourceResult): string {
  const anonymous = (text: string) =>
    text
      .split(/([^\w.-]+)/)
      .filter((word) => word !== name && !word.startsWith(`${name}-`))
      .join('');
  const lastLines = explanation?.logs.map(({ lines }) => anonymous(lines.at(-1) ?? '').replace(/\d+/g, ''));
  return JSON.stringify([kind, verdict, reason, anonymous(message), lastLines]);
}

/** Groups the failed objects. Failures come before timeouts, which they often cause. */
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
export function headline([first, ...rest]: Failure, progress: RunProgress): string {
  const subject = progress.name(first) + (rest.length > 0 ? ` and ${rest.length} more` : '');
  if (first.action === 'failed')
    return `${subject} could not be ${first.phase === 'prune' ? outcomeWord('pruned', progress.start) : 'written'}`;
  return `${subject} ${first.verdict === 'timed-out' ? 'timed out' : 'failed'}`;
}

export function evidence({ explanation }: ResourceResult): Line[] {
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

function explain(failure: Failure, progress: RunProgress, inFull: boolean): Line[] {
  const [first, ...rest] = failure;
  const place = first.file === undefined ? '' : ` (${formatPlace({ file: first.file, line: first.line })})`;
  const others = rest.map((resource) => progress.name(resource));
  const hint = first.explanation?.hint;
  const lines: (Line | false)[] = [
    { text: '' },
    { text: headline(failure, progress) + place, tone: first.verdict === 'timed-out' ? 'warning' : 'bad' },
    { text: first.message ?? first.reason ?? 'No cause was given.', margin: '  ' },
    others.length > 0 && { text: `Same failure: ${listSome(others, 10)}`, margin: '  ' },
    ...(inFull ? evidence(first) : []),
    hint !== undefined && { text: `What to do: ${hint}`, margin: '  ', tone: 'heading' },
  ];
  return lines.filter((line) => line !== false);
}

/** The failures with full evidence are printed last, because people read a log from the end. */
export function explainFailures(resources: ResourceResult[], progress: RunProgress): Line[] {
  const failures = failuresOf(resources);
  return [
    ...failures.slice(EXPLAINED_IN_FULL).flatMap((failure) => explain(failure, progress, false)),
    ...failures.slice(0, EXPLAINED_IN_FULL).flatMap((failure) => explain(failure, progress, true)),
  ];
}
