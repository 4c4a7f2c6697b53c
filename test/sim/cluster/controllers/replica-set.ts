import {
  conditionOf,
  control,
  dependentsOf,
  isActive,
  isLeaving,
  isReady,
  NOW,
  podFrom,
  saveStatus,
} from './controller.js';

const actor = 'controller:replicaset';

/** The pod that has got least far is deleted first. */
const progressOf = (pod) =>
  Number(Boolean(pod.spec.nodeName)) + Number(pod.status.phase === 'Running') + Number(isReady(pod));

export function runReplicaSetController(cluster) {
  const { api, store } = cluster;
  control(cluster, 'ReplicaSet', 'Pod', (replicaSet) => {
    const { replicas, minReadySeconds = 0 } = replicaSet.spec;
    const pods = dependentsOf(store, replicaSet, 'Pod').filter(isActive);
    const missing = isLeaving(store, replicaSet) ? 0 : replicas - pods.length;
    for (let i = 0; i < missing; i++) api.insert(podFrom(replicaSet), { actor });
    if (missing < 0) {
      const surplus = pods.toReversed().sort((a, b) => progressOf(a) - progressOf(b));
      for (const pod of surplus.slice(0, -missing)) api.delete(pod, actor);
    }

    // As in the real controller, the status counts the pods from before this sync's own changes.
    const ready = pods.filter(isReady);
    const availableAt = (pod) =>
      Date.parse(conditionOf(pod.status, 'Ready').lastTransitionTime) + minReadySeconds * 1000;
    const pending = minReadySeconds ? ready.map(availableAt).filter((time) => time > Date.now()) : [];
    const status = {
      replicas: pods.length,
      readyReplicas: ready.length || undefined,
      availableReplicas: ready.length - pending.length || undefined,
      observedGeneration: replicaSet.metadata.generation,
    };
    saveStatus(store, replicaSet, status, actor);
    return missing === 0 ? Math.min(...pending) : NOW;
  });
}
