// Guards that look at what else a delete would remove.
import { oncePer } from '../../model/collections.js';
import { describeRef, type KubeObject, refOf } from '../../model/object.js';
import type { ResourceType } from '../../model/resource-type.js';
import { liveOf } from '../change.js';
import { namespaceNameOf } from '../graph/aliases.js';
import type { Graph } from '../graph/graph.js';
import { crdNameOf, isCrd } from '../kinds.js';
import type { Change, Prune, Skip } from '../plan.js';

type Guard = (object: KubeObject) => Skip | undefined;

/** Runs a guard on an object, and on everything that would be deleted with it. */
export function takenAlong(object: KubeObject, graph: Graph, guard: Guard): Skip | undefined {
  return guard(object) ?? dependentsGuard(object, graph, guard);
}

export function dependentsGuard(object: KubeObject, graph: Graph, guard: Guard): Skip | undefined {
  for (const dependent of graph.deletedWith(object)) {
    const skip = guard(dependent);
    if (skip) return becauseOf(dependent, skip);
  }
  return undefined;
}

export function becauseOf(dependent: KubeObject, { guard, message }: Skip): Skip {
  return { guard, message: `${describeRef(refOf(dependent))} would be deleted with it, and ${message}` };
}

/** Skips an object whose deletion would also delete a declared object, the inventory or the lock. */
export function holdsTheSetGuard(
  object: KubeObject,
  changes: readonly Change[],
  homeNamespace: string,
  graph: Graph,
): Skip | undefined {
  const owned = new Set(graph.deletedWith(object).map(({ metadata }) => metadata.uid));
  if (owned.size === 0 && object.metadata.namespace) return undefined;
  // Most candidates own a few objects, and those need no pass over the whole set.
  const isContainer = namespaceNameOf(object) !== undefined || isCrd(object);
  if (!isContainer && ![...owned].some((uid) => liveUidsOf(changes).has(uid))) return undefined;
  const held = changes.find((change) => {
    const live = liveOf(change);
    return contains(object, change.type, change.ref.namespace) || (live && owned.has(live.metadata.uid));
  });
  if (held) return { guard: 'HoldsTheSet', message: `it still holds ${describeRef(held.ref)}, which is in the set` };
  const isHome = namespaceNameOf(object) === homeNamespace;
  return isHome ? { guard: 'HoldsTheSet', message: "it holds this set's inventory or lock" } : undefined;
}

const liveUidsOf = oncePer(
  (changes: readonly Change[]) =>
    new Set(changes.flatMap((change) => liveOf(change) ?? []).map(({ metadata }) => metadata.uid)),
);

/** Skipping an object would be useless if its Namespace, CRD or owner were deleted, so those are skipped too. */
export function holdsSkippedGuard(object: KubeObject, prunes: readonly Prune[], graph: Graph): Skip | undefined {
  const owned = new Set(graph.deletedWith(object).map(({ metadata }) => metadata.uid));
  if (owned.size === 0 && object.metadata.namespace) return undefined;
  const held = prunes.find(
    ({ type, object: other, skip }) =>
      skip &&
      !['Controlled', 'CopiedAnnotation', 'Terminating'].includes(skip.guard) &&
      (contains(object, type, other.metadata.namespace) || owned.has(other.metadata.uid)),
  );
  return held?.skip && becauseOf(held.object, held.skip);
}

/** Whether `holder` is the Namespace or the CRD of an object with this type and namespace, which may not exist yet. */
function contains(holder: KubeObject, type: ResourceType, namespace: string | undefined): boolean {
  const name = namespaceNameOf(holder);
  return name === undefined ? isCrd(holder) && holder.metadata.name === crdNameOf(type) : name === namespace;
}
