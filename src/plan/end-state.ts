// The one place that works out what will exist after a deploy.
import { isJsonObject } from '../model/json.js';
import { type KubeObject, type ObjectRef, refKey, refOf } from '../model/object.js';
import { keepsOldPods } from '../workloads/rollout.js';
import type { ResourceChange } from './change.js';
import { indexDependents } from './dependents.js';
import type { Prune } from './plan.js';
import type { DryRunResult, RelatedSnapshot } from './snapshot.js';

/** The object as the server is expected to store it, including the fields that others have set, such as `paused`. */
export function projectedObject({ ref, action, object, write: { live } }: ResourceChange, dryRun?: DryRunResult) {
  if (action === 'keep' && live) return live;
  if (action === 'update' && dryRun?.state === 'accepted') return dryRun.written.object;
  const merges = action === 'update' && isJsonObject(live?.spec) && isJsonObject(object.spec);
  const spec = merges ? Object.assign({}, live.spec, object.spec) : object.spec;
  return { ...object, metadata: { ...object.metadata, name: ref.name }, spec } satisfies KubeObject;
}

/** The related objects as they will be after a successful rollout: without the pods and templates that it replaces. */
export function afterRollout(
  related: RelatedSnapshot,
  changes: readonly ResourceChange[],
  projected: readonly KubeObject[],
): KubeObject[] {
  const dependents = indexDependents(related.objects);
  const stored = new Map(projected.map((object) => [refKey(refOf(object)), object]));
  const replaced = changes.flatMap(({ ref, action, reason, directives, write: { live } }) => {
    const object = stored.get(refKey(ref));
    if (!live || !object) return [];
    const rollsAllPods = !keepsOldPods(object) && (directives.requiredRollout ?? 'full') === 'full';
    if (reason === 'RunAgain' || rollsAllPods) return [live, ...dependents(live)];
    // A CronJob's running Jobs stay. Only its own template is replaced.
    return ref.kind === 'CronJob' && action !== 'keep' ? [live] : [];
  });
  const uids = new Set(replaced.map(({ metadata }) => metadata.uid));
  return [...related.objects.filter(({ metadata }) => !uids.has(metadata.uid)), ...projected];
}

/** The live objects that are pruned, or deleted to be recreated. */
export function deletedObjects(changes: readonly ResourceChange[], prunes: readonly Prune[]): KubeObject[] {
  return [
    ...prunes.flatMap(({ object, skip }) => (skip ? [] : object)),
    ...changes.flatMap(({ action, write }) => (action === 'recreate' && write.live) || []),
  ];
}

/** Maps the UID of everything that is deleted, directly or by cascade, to the object whose deletion causes it. */
export function pendingDeletions(deleted: readonly KubeObject[], related: RelatedSnapshot): Record<string, ObjectRef> {
  const dependents = indexDependents(related.objects);
  return Object.fromEntries(
    deleted.flatMap((object) => [object, ...dependents(object)].map(({ metadata }) => [metadata.uid, refOf(object)])),
  );
}
