// The log's lines about what a phase is waiting for.
import { formatDuration } from '../model/duration.js';
import { count, listSome } from '../model/text.js';
import type { Line } from './line.js';
import type { RunProgress, Wait } from './run-progress.js';
import { phaseName, timeLeft } from './wording.js';

/** How many objects get a line each when the log reports on many at once. */
export const MOST_WAITS = 10;

export function describeWait({ message, until }: Wait): string {
  return until === undefined ? message : `${message} (${timeLeft(until)} left)`;
}

/** One line for any number of waits that have a fixed length. */
export function countdown(waits: Wait[], progress: RunProgress): string {
  const names = waits.map(({ resource }) => progress.name(resource));
  const end = Math.max(...waits.map(({ until = 0 }) => until));
  return `${listSome(names, 3)} must stay ready for another ${timeLeft(end)}`;
}

export function heartbeat(progress: RunProgress): Line[] {
  const elapsed = (since: number) => formatDuration(Date.now() - since);
  const { phase, since } = progress.current;
  const still = `Still in ${phaseName(phase, progress.start)} after ${elapsed(since)}`;
  const waits = progress.waits();
  if (waits.length === 0) return [{ text: still }];
  if (waits.every(({ until, trouble }) => until !== undefined && !trouble)) {
    return [{ text: `${still}: ${countdown(waits, progress)}` }];
  }
  const lines = waits.slice(0, MOST_WAITS).map(
    (wait): Line => ({
      text: `${progress.name(wait.resource)} (${elapsed(wait.since)}): ${describeWait(wait)}`,
      tone: wait.trouble ? 'warning' : 'plain',
      margin: '  ',
    }),
  );
  if (waits.length > lines.length) lines.push({ text: `and ${waits.length - lines.length} more`, margin: '  ' });
  return [{ text: `${still}, waiting for ${count(waits.length, 'object')}:` }, ...lines];
}
