import type { HealthContext } from '../context.js';

/** Kubernetes cuts its timestamps to whole seconds. */
const PRECISION_MS = 1000;

export interface Durations extends Pick<HealthContext, 'isRecent' | 'hasLasted'> {
  /** When each state that was asked about was first seen. The next lap starts from these, so the rest start over. */
  seen: Map<string, number>;
  /** The earliest time at which an answer of this lap changes. */
  dueAt(): number;
}

/**
 * Answers a rule's questions about time, for one look at an object. `now` is on this machine's monotonic clock, which
 * is never compared with the cluster's: `waitBegan` gives the cluster's own time at the start of the wait, if known.
 */
export function measureDurations(
  earlier: Map<string, number>,
  now: number,
  waitBegan: () => number | undefined,
): Durations {
  const seen = new Map<string, number>();
  let dueAt = Number.POSITIVE_INFINITY;
  const ageAtStart = (timestamp: string | undefined) =>
    timestamp ? Math.max(0, (waitBegan() ?? 0) - Date.parse(timestamp) - PRECISION_MS) || 0 : 0;

  return {
    seen,
    dueAt: () => dueAt,
    isRecent: (timestamp) => ageAtStart(timestamp) === 0,
    hasLasted(key, ms, since) {
      const firstSeen = earlier.get(key) ?? now;
      seen.set(key, firstSeen);
      const end = firstSeen + ms - ageAtStart(since);
      if (end > now) dueAt = Math.min(dueAt, end);
      return end <= now;
    },
  };
}
