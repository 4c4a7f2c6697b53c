// The cluster's one node, and the scheduler that puts pods on it.
import { claimsOf, createQueue, hasEnded, saveStatus, withCondition } from '../controllers/controller.js';
import { withSpec } from '../values.js';
import { startPodWorker } from './pod-worker.js';

const actor = 'controller:scheduler';

function obstacleTo(store, pod) {
  for (const name of claimsOf(pod)) {
    const claim = store.get('PersistentVolumeClaim', pod.metadata.namespace, name);
    if (!claim) return `persistentvolumeclaim "${name}" not found`;
    if (claim.metadata.deletionTimestamp) return `persistentvolumeclaim "${name}" is being deleted`;
    if (claim.status.phase !== 'Bound') return 'pod has unbound immediate PersistentVolumeClaims';
  }
  // The node has no labels, so no nodeSelector matches it.
  return pod.spec.nodeSelector && "1 node(s) didn't match Pod's node affinity/selector";
}

export function runNode(parts) {
  const { api, store, warn } = parts;
  const workers = new Map();
  const listeners = new Set();
  /** Each run of a container, by its container ID. */
  const runs = new Map();
  const announce = (event) => {
    for (const listener of listeners) listener(event);
  };
  const cluster = { ...parts, runs, announce };

  const schedule = createQueue(cluster, (pod) => {
    if (pod.metadata.deletionTimestamp || workers.has(pod.metadata.uid)) return;
    const obstacle = obstacleTo(store, pod);
    const message = `0/1 nodes are available: ${obstacle}.`;
    const refusal = obstacle && { status: 'False', reason: 'Unschedulable', message };
    const conditions = withCondition(pod.status.conditions, { type: 'PodScheduled', status: 'True', ...refusal });
    const next = { ...(refusal ? pod : withSpec(pod, { nodeName: 'node' })), status: { ...pod.status, conditions } };
    const stored = store.put(next, actor);
    if (refusal) warn(stored, 'FailedScheduling', message);
    else workers.set(pod.metadata.uid, startPodWorker(cluster, stored));
  });

  store.subscribe('PersistentVolumeClaim', ({ object }) => {
    for (const pod of store.list('Pod', object.metadata.namespace)) if (!pod.spec.nodeName) schedule(pod.metadata.uid);
  });
  store.subscribe('Pod', ({ type, object }) => {
    const { uid } = object.metadata;
    if (type === 'added') schedule(uid);
    else workers.get(uid)?.observe(object, type === 'deleted');
    if (type === 'deleted') workers.delete(uid);
  });

  return {
    runs,
    containerOf: (pod, name) => workers.get(pod.metadata.uid)?.containers.find((container) => container.name === name),
    onContainer(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
    /** The Eviction API, as a drain uses it. */
    evict(pod, evictor) {
      const disruption = { type: 'DisruptionTarget', status: 'True', reason: 'EvictionByEvictionAPI' };
      const conditions = withCondition(pod.status.conditions, { ...disruption, message: 'Eviction API: evicting' });
      if (!hasEnded(pod)) saveStatus(store, pod, { ...pod.status, conditions }, evictor);
      return api.delete(store.byUid(pod.metadata.uid), evictor);
    },
  };
}
