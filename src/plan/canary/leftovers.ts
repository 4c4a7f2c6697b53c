import { dig } from '../../model/json.js';
import type { KubeObject } from '../../model/object.js';
import { CANARY_OF } from '../../model/stored-keys.js';
import { wasApplied } from '../candidates.js';
import { pendingDeletions } from '../end-state.js';
import type { Graph } from '../graph/graph.js';

/** Whether a canary of this set made it. Someone who exports a twin and applies it has made that their own. */
export function isTemporaryOf(object: KubeObject, setId: string): boolean {
  return object.metadata.labels?.[CANARY_OF] === setId && !wasApplied(object);
}

/** Whether it is the expiry of a canary, which starts no pod. */
export function isExpiry(object: KubeObject): boolean {
  return object.metadata.labels?.[CANARY_OF] !== undefined && dig(object, 'spec', 'parallelism') === 0;
}

/** The objects that remain once the leftovers have been removed. */
export function withoutLeftovers(
  objects: readonly KubeObject[],
  leftovers: readonly { object: KubeObject }[],
  graph: Graph,
): KubeObject[] {
  const removed = pendingDeletions(
    leftovers.map(({ object }) => object),
    graph,
  );
  return objects.filter(({ metadata: { uid = '' } }) => !(uid in removed));
}
