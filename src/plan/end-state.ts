// The one place that works out what will exist after a deploy.
import { isJsonObject } from '../model/json.js';
import { type KubeObject, type ObjectRef, refKey, refOf } from '../model/object.js';
import { podSpecOf } from '../workloads/pod-spec.js';
import { keepsOldPods } from '../workloads/rollout.js';
import type { ResourceChange } from './change.js';
import type { Graph } from './graph/graph.js';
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

/** The related objects as they will be once the changes are written. Old pods and their templates still count. */
export function afterWrites(
  related: RelatedSnapshot,
  changes: readonly ResourceChange[],
  projected: readonly KubeObject[],
): KubeObject[] {
  const written = new Set(
    changes.flatMap(({ write: { live } }) => (live && !podSpecOf(live) ? live.metadata.uid : [])),
  );
  return [...related.objects.filter(({ metadata }) => !written.has(metadata.uid)), ...projected];
}

/** The related objects as they will be after a successful rollout: without the pods and templates that it replaces. */
export function afterRollout(
  { related, graph }: { related: RelatedSnapshot; graph: Graph },
  changes: readonly ResourceChange[],
  projected: readonly KubeObject[],
): KubeObject[] {
  const stored = new Map(projected.map((object) => [refKey(refOf(object)), object]));
  const replaced = changes.flatMap(({ ref, action, reason, directives, write: { live } }) => {
    const object = stored.get(refKey(ref));
    if (!live || !object) return [];
    const rollsAllPods = !keepsOldPods(object) && (directives.requiredRollout ?? 'full') === 'full';
    if (reason === 'RunAgain' || rollsAllPods) return [live, ...graph.deletedWith(live)];
    // A CronJob's running Jobs stay. Only its own template is replaced.
    return ref.kind === 'CronJob' && action !== 'keep' ? [live] : [];
  });
  const uids = new Set(replaced.map(({ metadata }) => metadata.uid));
  const objects = related.objects.filter(({ metadata }) => !uids.has(metadata.uid));
  return afterWrites({ ...related, objects }, changes, projected);
}

/** The live objects that are pruned, or deleted to be recreated. */
export function deletedObjects(changes: readonly ResourceChange[], prunes: readonly Prune[]): KubeObject[] {
  return [
    ...prunes.flatMap(({ object, skip }) => (skip ? [] : object)),
    ...changes.flatMap(({ action, write }) => (action === 'recreate' && write.live) || []),
  ];
}

/** Maps the UID of everything that is deleted, directly or by cascade, to the object whose deletion causes it. */
export function pendingDeletions(deleted: readonly KubeObject[], graph: Graph): Record<string, ObjectRef> {
  return Object.fromEntries(
    deleted.flatMap((object) =>
      [object, ...graph.deletedWith(object)].map(({ metadata }) => [metadata.uid, refOf(object)]),
    ),
  );
}
