import type { Manifest } from '../model/manifest.js';
import type { Kinds } from '../plan/kinds.js';
import type { Plan } from '../plan/plan.js';
import type { ApplyResult } from '../plan/rollback.js';
import type { SetLock } from './lock/lock.js';
import type { Session } from './session.js';

/** A validated plan, and what is needed to run it. */
export interface ExecutionContext extends Session {
  plan: Plan;
  /** The `performance.now()` at which the plan's live objects were read. */
  observedAt: number;
  /** Used to place a failed write at its file and line. Keyed by `refKey`. */
  manifests?: ReadonlyMap<string, Manifest>;
  /** The kinds that were discovered while planning, if any were. */
  kinds?: Kinds;
  /** The connection checks the lock before each write by itself, but kubectl does not. */
  lock?: SetLock;
  /** Asks the history what `--rollback-on-failure` goes back to. */
  findEarlierRelease?(applied: readonly ApplyResult[]): Promise<EarlierRelease | undefined>;
}

export interface EarlierRelease {
  revision: number;
  /** The plan that deploys it. Absent if undoing the failed deploy's writes leads back to it. */
  plan?: Plan;
}

/**
 * Whether an observation is too old to act on or to judge by. The limit grows with the size of the plan, as does the
 * time that davit itself needs, so that a deploy that waits for nothing reads nothing twice.
 */
export function isStale({ plan }: ExecutionContext, observedAt: number): boolean {
  return performance.now() - observedAt > 1000 + plan.changes.length;
}
