// Decides what `--rollback-on-failure` does: undo the deploy's own writes, or restore the last good release.
import { problemsOf } from '../model/errors.js';
import type { Phase } from '../model/events.js';
import { refKey } from '../model/object.js';
import type { Plan } from '../plan/plan.js';
import { planRestore } from '../plan/restore.js';
import { isPastRollback, planRollback, undoableIn } from '../plan/rollback.js';
import { createReader } from '../snapshot/reader.js';
import type { ExecutionContext } from './context.js';
import { appliedObjects } from './journal.js';
import { Halted } from './run.js';

export interface Undoing {
  plan: Plan;
  /** The release that runs afterwards, if the history knows it and no object is left to someone else. */
  revision?: number;
}

export async function planUndoing(
  failed: ExecutionContext,
  phase: Phase,
  cause: unknown,
): Promise<Undoing | undefined> {
  const refuse = (why: string) => void failed.notice('warning', `Nothing is rolled back${why}.`);
  if (phase === 'prune') return refuse(' once pruning has begun: the old version may need what is pruned');
  const applied = [...appliedObjects(failed.journal.entries).values()];
  const blamed = (cause instanceof Halted ? cause.causes : problemsOf(cause)).map(({ resource }) => resource);
  if (isPastRollback(applied, blamed))
    return refuse(': postdeploy has run, and this deploy did not change what failed');

  const earlier = await failed.findEarlierRelease?.(applied);
  const undoable = undoableIn(applied);
  const undo = planRollback(applied, await createReader(failed).lookUp(undoable), failed.settings.fieldManager);
  const undone = new Set(undo.changes.map(({ ref }) => refKey(ref)));
  const superseded = undoable.map(({ ref }) => ref).filter((ref) => !undone.has(refKey(ref)));
  if (!earlier?.plan) return { plan: undo, revision: superseded.length === 0 ? earlier?.revision : undefined };

  const { plan, isWhole } = planRestore(earlier.plan, { failed: failed.plan, applied, superseded });
  return { plan, revision: isWhole ? earlier.revision : undefined };
}
