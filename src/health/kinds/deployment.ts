import type { RequiredRollout } from '../../model/directives.js';
import { TYPES } from '../../model/resource-type.js';
import { condition, isObserved } from '../../workloads/conditions.js';
import { currentReplicaSet, type Revisions } from '../../workloads/revisions.js';
import { desiredReplicas, isPaused } from '../../workloads/rollout.js';
import type { Deployment, ReplicaSet } from '../../workloads/types.js';
import { graceFor, type HealthContext } from '../context.js';
import { failed, type Health, heldBack, ready, UNOBSERVED, type Waiting } from '../health.js';
import { isScaledToZero, rolloutHealth } from '../pods/rollout.js';

export function deploymentHealth(deployment: Deployment, context: HealthContext): Health {
  if (isScaledToZero(deployment)) return ready('scaled to zero');
  if (!isObserved(deployment)) return UNOBSERVED;
  const required = context.directives.requiredRollout ?? 'full';
  if (required === 'none') return ready('rollout started; required-rollout is none');

  const desired = desiredReplicas(deployment);
  const { replicas: total = 0, updatedReplicas: updated = 0, availableReplicas = 0 } = deployment.status ?? {};
  // A pause during the wait usually means that someone saw a problem, so it does not end the wait.
  if (isPaused(deployment) && isPaused(context.object) && (updated < total || total === 0)) {
    const message = `it is paused, so only ${updated} of ${desired} pods run this template`;
    if (isPaused(context.manifest ?? deployment)) return heldBack('Paused', message);
    const { name, namespace } = deployment.metadata;
    const hint = `Its manifest does not say so. Find out who paused it, then: kubectl rollout resume deployment/${name} --namespace ${namespace}`;
    return failed({ reason: 'Paused', message, hint });
  }

  const replicaSet = currentReplicaSet(deployment, context.ownedBy(TYPES.replicaSet, deployment) ?? []);
  // The Deployment's own count includes old pods.
  const surelyAvailable = Math.max(0, availableReplicas - (total - updated));
  const health = rolloutHealth(
    {
      desired,
      needed: neededPods(deployment, required),
      available: replicaSet && updated < total ? (replicaSet.status?.availableReplicas ?? 0) : surelyAvailable,
      surplus: required === 'full' ? total - Math.min(updated, desired) : 0,
      pods: deploymentPods(deployment, context),
      creator: updated < desired ? (replicaSet ?? deployment) : undefined,
    },
    context,
  );
  return health.state === 'waiting' ? withProgressDeadline(deployment, health, context) : health;
}

export function deploymentPods(deployment: Deployment, context: HealthContext): Revisions | undefined {
  const replicaSets = context.ownedBy(TYPES.replicaSet, deployment);
  if (!replicaSets || !context.ownedBy(TYPES.pod, deployment)) return undefined;
  const current = currentReplicaSet(deployment, replicaSets);
  const podsOf = (replicaSet: ReplicaSet) => context.ownedBy(TYPES.pod, replicaSet) ?? [];
  return {
    current: current ? podsOf(current) : [],
    outdated: replicaSets.filter((replicaSet) => replicaSet !== current).flatMap(podsOf),
  };
}

function neededPods(deployment: Deployment, required: Exclude<RequiredRollout, 'none'>): number {
  const desired = desiredReplicas(deployment);
  if (required === 'full') return desired;
  if (required !== 'maxUnavailable') return Math.ceil((desired * required.percent) / 100);
  const maxUnavailable = deployment.spec?.strategy?.rollingUpdate?.maxUnavailable ?? 0;
  const spare =
    typeof maxUnavailable === 'number'
      ? maxUnavailable
      : Math.floor((desired * Number.parseInt(maxUnavailable, 10)) / 100);
  // With no new pod ready, nothing shows that the release works.
  return Math.min(desired, Math.max(1, desired - spare));
}

function withProgressDeadline(deployment: Deployment, health: Waiting, context: HealthContext): Health {
  const progressing = condition(deployment, 'Progressing', 'False');
  if (progressing?.reason !== 'ProgressDeadlineExceeded' || context.directives.timeoutMs !== undefined) return health;
  const [trouble] = health.troubles ?? [];
  const seconds = deployment.spec?.progressDeadlineSeconds;
  const cause = {
    hint: health.hint ?? 'Raise progressDeadlineSeconds if the pods need more time.',
    ...trouble,
    reason: 'ProgressDeadlineExceeded',
    message: `no progress within its deadline of ${seconds}s: ${(trouble ?? health).message}`,
  };
  if (context.isRecent(progressing.time)) return { state: 'timed-out', ...cause };
  // The condition may be left over from an earlier rollout.
  return {
    ...health,
    troubles: [...(health.troubles ?? []), { ...cause, graceMs: graceFor(context, progressing.time) }],
  };
}
