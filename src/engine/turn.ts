import type { Place } from './lock/lease.js';

/** One target's place in a command that writes to several. */
export interface Turn {
  /**
   * Says that this target has passed validation, and waits until all have and its wave begins. It rejects if that will
   * not happen, also if another target has a `place` in the queue of the same lock.
   */
  wait(place?: Place): Promise<void>;
  /** For a target that has the release already: whether another lacks it. If none does, this is no rerun. */
  isRerun(): Promise<boolean>;
  /** Says that this target's tasks are left out, since they have run. */
  noteResumed(): void;
}
