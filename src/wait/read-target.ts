// Reads a wait's target without an informer.
import type { WaitTarget } from '../health/context.js';
import { onlyHasToExist } from '../health/rules.js';
import type { Cluster } from '../kube/cluster.js';
import { hasStatus } from '../kube/errors.js';
import { KEYS } from '../kube/object-index.js';
import { groupKind, type KubeObject, refOf } from '../model/object.js';
import type { Fetched } from './reducer/types.js';

/** Up to this many objects of one kind are read one by one, since a list also returns the objects of others. */
const MAX_GETS = 3;

/** Undefined if the request failed, and may be tried again. */
export function getTarget(
  cluster: Cluster,
  { type, object }: WaitTarget,
  signal: AbortSignal,
): Promise<Fetched | undefined> {
  return cluster.get(type, refOf(object), { signal }).then(
    (found) => (found && found.metadata.uid === object.metadata.uid ? found : 'gone'),
    (error) => (hasStatus(error, 403) ? 'forbidden' : undefined),
  );
}

/** Undefined if the request failed or was refused, in which case an informer may still succeed. */
export type Reread = (target: WaitTarget) => Promise<KubeObject | 'gone' | undefined>;

/** Targets of one kind that are requested in the same tick share one list. */
export function createReread(cluster: Cluster, signal: AbortSignal): Reread {
  const batches = new Map<string, { uids: Set<string>; list?: Promise<Map<string, KubeObject> | undefined> }>();

  return async (target) => {
    const { type, object } = target;
    const { namespace } = refOf(object);
    const metadataOnly = onlyHasToExist(target);
    const key = `${groupKind(type)}/${type.version}/${namespace}/${metadataOnly}`;
    const batch = batches.get(key) ?? { uids: new Set<string>() };
    batches.set(key, batch);
    batch.uids.add(KEYS.uid(object));
    await Promise.resolve();
    batches.delete(key);

    if (batch.uids.size <= MAX_GETS) {
      const fetched = await getTarget(cluster, target, signal);
      return fetched === 'forbidden' ? undefined : fetched;
    }
    const keep = (listed: KubeObject) => (batch.uids.has(KEYS.uid(listed)) ? listed : undefined);
    batch.list ??= cluster.list(type, namespace, { metadataOnly, keep, signal }).then(
      (objects) => new Map(objects.map((found) => [KEYS.uid(found), found])),
      () => undefined,
    );
    const listed = await batch.list;
    return listed && (listed.get(KEYS.uid(object)) ?? 'gone');
  };
}
