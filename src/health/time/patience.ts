import { formatDuration } from '../../model/duration.js';
import { failed, type Outcome, type Trouble, UNTIL_TIMEOUT, unverified, type Waiting } from '../health.js';
import type { Limit } from './limit.js';

/** What the failure grace remembers from one look at an object to the next. */
export interface Patience {
  bestProgress?: number;
  draining?: boolean;
  /** When the grace of each present trouble began, by reason. */
  since: Record<string, number>;
}

export interface Endured {
  patience: Patience;
  /** Set if some trouble has used up its grace. */
  outcome?: Outcome;
  /** When the next one will have. */
  dueAt: number;
}

export function endure(before: Patience, health: Waiting, now: number, failureGraceMs: number): Endured {
  const { progress, draining, troubles = [] } = health;
  // Only a new high counts, or a pod that flaps between ready and crashed would be progress for ever.
  const hasAdvanced = progress !== undefined && progress > (before.bestProgress ?? Number.NEGATIVE_INFINITY);
  const earlier = hasAdvanced || draining || before.draining ? {} : before.since;
  const since = Object.fromEntries(troubles.map(({ reason }) => [reason, earlier[reason] ?? now]));

  const endOf = ({ reason, graceMs = failureGraceMs }: Trouble) => (since[reason] ?? now) + graceMs;
  const counting = troubles.filter(({ graceMs }) => !draining || graceMs === 0);
  const spent = counting.find((trouble) => endOf(trouble) <= now);
  return {
    patience: { bestProgress: hasAdvanced ? progress : before.bestProgress, draining, since },
    outcome: spent && failed(spent),
    dueAt: Math.min(UNTIL_TIMEOUT, ...counting.map(endOf)),
  };
}

/** The trouble to show: one that can fail the deploy before one that cannot. */
export function worstTrouble({ troubles = [] }: Waiting): Trouble | undefined {
  return troubles.find(({ graceMs }) => graceMs !== UNTIL_TIMEOUT) ?? troubles[0];
}

export function timedOut(health: Waiting, limit: Limit): Outcome {
  const { reason = 'Timeout', message, hint, exitCode, culprit } = { ...health, ...worstTrouble(health) };
  const summary = `after ${formatDuration(limit.ms)}: ${message}`;
  if (health.optional) return unverified(reason, summary);
  return {
    state: 'timed-out',
    reason,
    message: summary,
    hint: hint ? `${hint} ${limit.hint}` : limit.hint,
    exitCode,
    culprit,
  };
}
