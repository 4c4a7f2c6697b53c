import { withMetadata } from '../values.js';
import { createQueue, removeFinalizer } from './controller.js';

const actor = 'controller:garbage-collector';
const FOREGROUND = 'foregroundDeletion';

const awaitsDependents = ({ metadata }) => metadata.deletionTimestamp && metadata.finalizers?.includes(FOREGROUND);

export function runGarbageCollector(cluster) {
  const { api, store } = cluster;

  const enqueue = createQueue(cluster, (object) => {
    const { uid, ownerReferences = [], deletionTimestamp } = object.metadata;
    const dependents = store.ownedBy(uid);
    if (awaitsDependents(object)) {
      const blocks = ({ metadata }) => metadata.ownerReferences.some((it) => it.uid === uid && it.blockOwnerDeletion);
      for (const dependent of dependents) collect(dependent);
      if (!store.ownedBy(uid).some(blocks)) removeFinalizer(api, store.byUid(uid), FOREGROUND, actor);
    } else if (ownerReferences.length > 0 && !deletionTimestamp) collect(object);
  });

  function collect(object) {
    const { uid, ownerReferences, deletionTimestamp } = object.metadata;
    const owners = ownerReferences.map((owner) => store.byUid(owner.uid)).filter(Boolean);
    if (deletionTimestamp) return;
    const staying = owners.filter((owner) => !awaitsDependents(owner)).map(({ metadata }) => metadata.uid);
    if (staying.length > 0) {
      const kept = ownerReferences.filter((owner) => staying.includes(owner.uid));
      if (kept.length < ownerReferences.length) store.put(withMetadata(object, { ownerReferences: kept }), actor);
      return;
    }
    const isAwaited = owners.length > 0 && store.ownedBy(uid).length > 0;
    api.delete(object, actor, { propagation: isAwaited ? 'Foreground' : undefined });
  }

  store.subscribe('*', ({ type, object }) => {
    const { uid, ownerReferences = [] } = object.metadata;
    if (type !== 'deleted') {
      if (awaitsDependents(object) || ownerReferences.some((owner) => !store.byUid(owner.uid))) enqueue(uid);
      return;
    }
    for (const { metadata } of store.ownedBy(uid)) enqueue(metadata.uid);
    for (const owner of ownerReferences) {
      const live = store.byUid(owner.uid);
      if (live && awaitsDependents(live)) enqueue(owner.uid);
    }
  });
}
