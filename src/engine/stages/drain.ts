import type { WaitTarget } from '../../health/context.js';
import { refKey, refOf } from '../../model/object.js';
import { writesManifest } from '../../plan/change.js';
import type { DrainStage } from '../../plan/plan.js';
import type { ExecutionContext } from '../context.js';
import { appliedObjects, prunedObjects } from '../journal.js';
import { targetOf } from './wait.js';

/** Old pods may belong to a workload that was applied, recreated or pruned. */
export function drain(context: ExecutionContext, { phase }: DrainStage): Promise<void> {
  const { plan, journal } = context;
  const applied = [...appliedObjects(journal.entries).values()].filter(({ change }) => !change.task);
  const pruned = prunedObjects(journal.entries);
  const deleted = [
    ...plan.stages
      .flatMap((stage) => (stage.type === 'prune' ? stage.prunes : []))
      .filter(({ object }) => pruned.has(refKey(refOf(object)))),
    ...applied.flatMap(({ change }) =>
      change.action === 'recreate' && writesManifest(change) && change.write.live
        ? { type: change.type, object: change.write.live }
        : [],
    ),
  ];
  const pendingDeletion = plan.endState?.pendingDeletion;
  const targets = [
    // Without pendingDeletion, so that no pod of theirs is ignored.
    ...applied.map((entry) => ({ ...targetOf(context, entry), pendingDeletion: undefined })),
    ...deleted.map(
      ({ type, object }): WaitTarget => ({
        type,
        object,
        directives: {},
        written: false,
        task: false,
        pendingDeletion,
      }),
    ),
  ];
  return context.waiter.drained(phase, targets);
}
