// The wait before postdeploy, for the old version's pods to stop.
import { type KubeObject, type ObjectRef, refKey } from '../model/object.js';
import { TYPES } from '../model/resource-type.js';
import { count } from '../model/text.js';
import { isObserved } from '../workloads/conditions.js';
import { isPodOfDeployment } from '../workloads/owners.js';
import { isActive, isTerminal } from '../workloads/pods.js';
import { keepsOldPods } from '../workloads/rollout.js';
import type { Deployment, Pod } from '../workloads/types.js';
import { deletedWith, type HealthContext } from './context.js';
import { type Health, ready, UNOBSERVED, waiting } from './health.js';
import { describeLost, lostNodeTrouble, lostPods, SILENCE_MS } from './pods/lost-nodes.js';
import { podState } from './pods/pod-state.js';
import { stoppingHint } from './pods/unfinished.js';
import { revisionsOf } from './workload-pods.js';

/** Ready once a workload has no pod that is stopping, or that its controller has yet to stop. */
export function drainHealth(workload: KubeObject | undefined, context: HealthContext): Health {
  const deleted = deletedWith(context.object, context);
  if (deleted) return draining(podsDeletedWith(deleted, context), context);
  if (!workload) return ready('deleted');
  if (!isObserved(workload)) return UNOBSERVED;

  const pods = revisionsOf(workload, context);
  const named = podsByName(workload, context);
  const stopping = [...(pods?.current ?? []), ...(pods?.outdated ?? []), ...named].filter(
    // A finalizer can keep a Pod object after its containers have stopped.
    (pod) => pod.metadata.deletionTimestamp && !(isTerminal(pod) && pod.metadata.finalizers),
  );
  if (!pods) return draining(stopping, context, unseenPods(workload, named, stopping, context));
  const yetToStop = keepsOldPods(workload) ? [] : pods.outdated.filter(isActive);
  const health = draining([...new Set([...stopping, ...yetToStop])], context);
  if (health.state !== 'waiting' || yetToStop.length === 0) return health;
  // With davit/required-rollout, a rollout that has passed can still get stuck.
  const [trouble] = pods.current.filter(isActive).flatMap((pod) => podState(pod, context).troubles);
  if (!trouble) return health;
  return {
    ...health,
    hint: `They are not replaced, because pod ${trouble.pod} is in trouble (${trouble.reason}).`,
    needsChange: true,
  };
}

/** Nothing can stop a pod on a lost node, so it is not waited for. */
function draining(pods: Pod[], context: HealthContext, unseen = 0): Health {
  const lost = lostPods(pods, context);
  const awaited = pods.filter((pod) => !lost.includes(pod));
  const left = awaited.length + unseen;
  if (left === 0) {
    const notice = lost.length > 0 ? `going on without waiting for old pods to stop: ${describeLost(lost)}` : undefined;
    return ready('drained', { notice });
  }
  const message = `waiting for ${count(left, 'old pod')} to stop`;
  const mayBeBlocked = lost.length > 0 && awaited.every(isActive);
  const hint = mayBeBlocked
    ? `The rollout may be blocked: ${describeLost(lost)}. ${lostNodeTrouble(lost).hint}`
    : stoppingHint(awaited);
  return waiting(message, { hint });
}

function podsDeletedWith(deleted: ObjectRef, context: HealthContext): Pod[] {
  return (context.withLabels(TYPES.pod, {}) ?? []).filter((pod) => {
    const owner = deletedWith(pod, context);
    return owner && refKey(owner) === refKey(deleted) && !isTerminal(pod);
  });
}

/** Without access to ReplicaSets or pods: how many more pods have to go than those that are seen to be stopping. */
function unseenPods(workload: Deployment, named: Pod[], stopping: Pod[], context: HealthContext): number {
  const { replicas = 0, updatedReplicas = 0, terminatingReplicas = 0 } = workload.status ?? {};
  const staying = keepsOldPods(workload) ? replicas : updatedReplicas;
  // A pod that outlasts its grace period by this much is on a lost node.
  const stopMs = (workload.spec?.template?.spec?.terminationGracePeriodSeconds ?? 30) * 1000 + SILENCE_MS;
  const isTerminating = terminatingReplicas > 0 && !context.hasLasted(`${terminatingReplicas} terminating`, stopMs);
  const terminating = Math.max(isTerminating ? terminatingReplicas : 0, stopping.length);
  // The status can be ahead of the watch on pods, which then shows more of them than are to stay.
  const unstopped = named.filter((pod) => !isTerminal(pod)).length;
  return Math.max(terminating + replicas - staying, unstopped - staying, stopping.length) - stopping.length;
}

function podsByName(workload: Deployment, context: HealthContext): Pod[] {
  if (workload.kind !== 'Deployment') return [];
  return (context.withLabels(TYPES.pod, workload.spec?.selector?.matchLabels ?? {}) ?? []).filter((pod) =>
    isPodOfDeployment(pod, workload),
  );
}
