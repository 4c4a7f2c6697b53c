// Time passes between planning a change and making it, for example while a migration runs.
import { dig } from '../model/json.js';
import type { KubeObject } from '../model/object.js';
import type { Write } from '../model/write.js';
import { runsToCompletion } from '../workloads/tasks.js';
import type { Change, Plan } from './plan.js';
import { rollbackOrder } from './rollback.js';

/** Whether the live object has to be read again first. Other writes notice a changed object by their conflict. */
export function needsFreshRead({ action, reason, write }: Change<Write>, plan: Plan, isPlanStale: boolean): boolean {
  if (reason === 'AutoscalerPruned') return true;
  // A finished Job may delete itself. Putting it back would run it again.
  if (!write.live || runsToCompletion(write.object)) return false;
  // A rollback must undo only this deploy's write, and not what others changed since the plan.
  const mayBeUndone = plan.rollbackOnFailure === true && rollbackOrder(write.object) !== undefined;
  return action === 'keep' ? isPlanStale : action === 'update' && mayBeUndone;
}

/** The change to make, given the live object as it is now. Undefined if it is no longer needed. */
export function reviseChange(change: Change<Write>, live: KubeObject | undefined): Change<Write> | undefined {
  const { reason, write } = change;
  if (reason === 'AutoscalerPruned') {
    const isAtDeclaredCount = dig(live, 'spec', 'replicas') === dig(write.object, 'spec', 'replicas');
    return isAtDeclaredCount ? undefined : { ...change, write: { ...write, live } };
  }
  if (!live) return { ...change, action: 'create', reason: 'Absent', write: { ...write, live } };
  if (live.metadata.resourceVersion === write.live?.metadata.resourceVersion) return change;
  return { ...change, action: 'update', reason: 'Differs', write: { ...write, live } };
}
