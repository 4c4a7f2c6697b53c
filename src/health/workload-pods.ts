import { controllerOf, groupKind, type KubeObject, type ObjectRef, refKey } from '../model/object.js';
import { TYPES } from '../model/resource-type.js';
import { count } from '../model/text.js';
import { isObserved } from '../workloads/conditions.js';
import { isActive, isTerminal } from '../workloads/pods.js';
import type { Revisions } from '../workloads/revisions.js';
import { keepsOldPods } from '../workloads/rollout.js';
import type { Deployment } from '../workloads/types.js';
import { deletedWith, type HealthContext } from './context.js';
import { type Health, ready, UNOBSERVED, waiting } from './health.js';
import { daemonSetPods } from './kinds/daemon-set.js';
import { deploymentPods } from './kinds/deployment.js';
import { replicaSetPods } from './kinds/replica-set.js';
import { statefulSetPods } from './kinds/stateful-set.js';

const WORKLOADS: Record<string, (workload: KubeObject, context: HealthContext) => Revisions | undefined> = {
  'DaemonSet.apps': daemonSetPods,
  'Deployment.apps': deploymentPods,
  'ReplicaSet.apps': replicaSetPods,
  'StatefulSet.apps': statefulSetPods,
};

/** The pods that run an object's current template. */
export function currentPodsOf(object: KubeObject, context: HealthContext): KubeObject[] {
  if (groupKind(object) === 'Pod') return [object];
  if (groupKind(object) === 'Job.batch') return context.ownedBy(TYPES.pod, object) ?? [];
  return WORKLOADS[groupKind(object)]?.(object, context)?.current ?? [];
}

/** Ready once a workload has no pod that is stopping, or that its controller has yet to stop. */
export function drainHealth(workload: KubeObject | undefined, context: HealthContext): Health {
  const deleted = deletedWith(context.object, context);
  if (deleted) return draining(podsDeletedWith(deleted, context).length);
  if (!workload) return ready('deleted');
  return isObserved(workload) ? draining(podsToStop(workload, context)) : UNOBSERVED;
}

function draining(left: number): Health {
  return left === 0 ? ready('drained') : waiting(`waiting for ${count(left, 'old pod')} to stop`);
}

function podsDeletedWith(deleted: ObjectRef, context: HealthContext): KubeObject[] {
  return (context.withLabels(TYPES.pod, {}) ?? []).filter((pod) => {
    const owner = deletedWith(pod, context);
    return owner && refKey(owner) === refKey(deleted) && !isTerminal(pod);
  });
}

function podsToStop(workload: KubeObject, context: HealthContext): number {
  const pods = WORKLOADS[groupKind(workload)]?.(workload, context);
  const stopping = [...(pods?.current ?? []), ...(pods?.outdated ?? []), ...podsByName(workload, context)].filter(
    // A finalizer can keep a Pod object after its containers have stopped.
    (pod) => pod.metadata.deletionTimestamp && !(isTerminal(pod) && pod.metadata.finalizers),
  );
  if (!pods) {
    const { replicas = 0, updatedReplicas = 0, terminatingReplicas = 0 } = (workload as Deployment).status ?? {};
    const staying = keepsOldPods(workload) ? replicas : updatedReplicas;
    // The status can be ahead of the watch on pods, which then shows more of them than are to stay.
    const unstopped = podsByName(workload, context).filter((pod) => !isTerminal(pod));
    return Math.max(Math.max(terminatingReplicas, stopping.length) + replicas - staying, unstopped.length - staying);
  }
  const yetToStop = keepsOldPods(workload) ? [] : pods.outdated.filter(isActive);
  return new Set([...stopping, ...yetToStop]).size;
}

// ReplicaSets may be unreadable, and with a short revisionHistoryLimit one is deleted while its pods are still stopping.
function podsByName(workload: Deployment, context: HealthContext): KubeObject[] {
  if (workload.kind !== 'Deployment') return [];
  return (context.withLabels(TYPES.pod, workload.spec?.selector?.matchLabels ?? {}) ?? []).filter(
    (pod) => controllerOf(pod)?.name === `${workload.metadata.name}-${pod.metadata.labels?.['pod-template-hash']}`,
  );
}
