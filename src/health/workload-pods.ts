import { controllerOf, groupKind, type KubeObject, type ObjectRef, refKey } from '../model/object.js';
import { TYPES } from '../model/resource-type.js';
import { count } from '../model/text.js';
import { isObserved, labelsAt, statusCount } from '../workloads/conditions.js';
import type { Revisions } from '../workloads/revisions.js';
import { keepsOldPods } from '../workloads/rollout.js';
import { deletedWith, type HealthContext } from './context.js';
import { type Health, ready, UNOBSERVED, waiting } from './health.js';
import { daemonSetPods } from './kinds/daemon-set.js';
import { deploymentPods } from './kinds/deployment.js';
import { replicaSetPods } from './kinds/replica-set.js';
import { statefulSetPods } from './kinds/stateful-set.js';
import { hasEnded, isActive } from './pods/containers.js';

const WORKLOADS: Record<string, (workload: KubeObject, scene: HealthContext) => Revisions | undefined> = {
  'DaemonSet.apps': daemonSetPods,
  'Deployment.apps': deploymentPods,
  'ReplicaSet.apps': replicaSetPods,
  'StatefulSet.apps': statefulSetPods,
};

/** The pods that run an object's present template. */
export function currentPodsOf(object: KubeObject, scene: HealthContext): KubeObject[] {
  if (groupKind(object) === 'Pod') return [object];
  if (groupKind(object) === 'Job.batch') return scene.ownedBy(TYPES.pod, object) ?? [];
  return WORKLOADS[groupKind(object)]?.(object, scene)?.current ?? [];
}

/** Ready once a workload has no pod that is stopping, or that its controller has yet to stop. */
export function drainHealth(workload: KubeObject | undefined, scene: HealthContext): Health {
  const deleted = deletedWith(scene.object, scene);
  if (deleted) return draining(podsThatGoWith(deleted, scene).length);
  if (!workload) return ready('deleted');
  return isObserved(workload) ? draining(podsToStop(workload, scene)) : UNOBSERVED;
}

function draining(left: number): Health {
  return left === 0 ? ready('drained') : waiting(`waiting for ${count(left, 'old pod')} to stop`);
}

function podsThatGoWith(deleted: ObjectRef, scene: HealthContext): KubeObject[] {
  return (scene.withLabels(TYPES.pod, {}) ?? []).filter((pod) => {
    const owner = deletedWith(pod, scene);
    return owner && refKey(owner) === refKey(deleted) && !hasEnded(pod);
  });
}

function podsToStop(workload: KubeObject, scene: HealthContext): number {
  const pods = WORKLOADS[groupKind(workload)]?.(workload, scene);
  if (!pods) {
    const outdated = statusCount(workload, 'replicas') - statusCount(workload, 'updatedReplicas');
    return statusCount(workload, 'terminatingReplicas') + (keepsOldPods(workload) ? 0 : outdated);
  }
  const stopping = [...pods.current, ...pods.outdated, ...podsByName(workload, scene)].filter(
    // A finalizer can keep the record of a pod that has stopped.
    (pod) => pod.metadata.deletionTimestamp && !(hasEnded(pod) && pod.metadata.finalizers),
  );
  const yetToStop = keepsOldPods(workload) ? [] : pods.outdated.filter(isActive);
  return new Set([...stopping, ...yetToStop]).size;
}

// With a short revisionHistoryLimit, a ReplicaSet is deleted while its pods are still stopping.
function podsByName(workload: KubeObject, scene: HealthContext): KubeObject[] {
  if (workload.kind !== 'Deployment') return [];
  return (scene.withLabels(TYPES.pod, labelsAt(workload, 'spec', 'selector', 'matchLabels')) ?? []).filter(
    (pod) => controllerOf(pod)?.name === `${workload.metadata.name}-${pod.metadata.labels?.['pod-template-hash']}`,
  );
}
