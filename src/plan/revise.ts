// Time passes between planning a change and making it, for example while a migration runs.
import { without } from '../apply/merge/values.js';
import { dig, isJsonObject, jsonEqual } from '../model/json.js';
import type { KubeObject } from '../model/object.js';
import type { Write } from '../model/write.js';
import { runsToCompletion } from '../workloads/tasks.js';
import type { Change, Plan } from './plan.js';
import { canRollBack } from './rollback.js';

/** Whether the live object has to be read again first. Other writes notice a changed object by their conflict. */
export function needsFreshRead({ action, reason, write }: Change<Write>, plan: Plan, isPlanStale: boolean): boolean {
  if (reason === 'AutoscalerPruned') return true;
  // A finished Job may delete itself. Putting it back would run it again.
  if (!write.live || runsToCompletion(write.object)) return false;
  // A rollback must undo only this deploy's write, and not what others changed since the plan.
  return action === 'keep' ? isPlanStale : plan.rollbackOnFailure === true && canRollBack(write.object);
}

/** The change to make, given the live object as it is now. Undefined if it is no longer needed. */
export function reviseChange(change: Change<Write>, live: KubeObject | undefined): Change<Write> | undefined {
  const { action, reason, write } = change;
  const refreshed = { ...change, write: { ...write, live } };
  if (reason === 'AutoscalerPruned') {
    return dig(live, 'spec', 'replicas') === dig(write.object, 'spec', 'replicas') ? undefined : refreshed;
  }
  if (!live || !write.live) return { ...refreshed, action: 'create', reason: 'Absent' };
  // The permit to delete it is for the object that the plan saw.
  if (action === 'recreate') return live.metadata.uid === write.live.metadata.uid ? refreshed : change;
  // Scaling during a deploy is no reason to write an object that the release does not change.
  if (action === 'keep' && jsonEqual(unscaled(live), unscaled(write.live))) return refreshed;
  return { ...refreshed, action: 'update', reason: 'Differs' };
}

function unscaled({ status: _status, metadata, spec, ...rest }: KubeObject) {
  return {
    ...rest,
    metadata: without(metadata, 'resourceVersion', 'generation', 'managedFields'),
    spec: isJsonObject(spec) ? without(spec, 'replicas') : spec,
  };
}
