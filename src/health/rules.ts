import { groupKind, type KubeObject } from '../model/object.js';
import { isCustomGroup, type ResourceType, TYPES } from '../model/resource-type.js';
import { hasImagesOf } from '../workloads/images.js';
import { deletesItself, isDeletedUnfinished, recordedEnding } from '../workloads/task-ending.js';
import { keepsTemplate, takesBack } from '../workloads/template.js';
import { withCaveat } from './caveat.js';
import type { HealthContext, WaitTarget } from './context.js';
import { failed, type Health, ready, unverified } from './health.js';
import { withIntendedScale } from './intent.js';
import { apiServiceHealth } from './kinds/api-service.js';
import { cronJobHealth } from './kinds/cron-job.js';
import { customResourceHealth, declaredHealth } from './kinds/custom-resource.js';
import { crdHealth } from './kinds/custom-resource-definition.js';
import { daemonSetHealth } from './kinds/daemon-set.js';
import { deploymentHealth } from './kinds/deployment.js';
import { autoscalerHealth } from './kinds/horizontal-pod-autoscaler.js';
import { ingressHealth } from './kinds/ingress.js';
import { jobHealth } from './kinds/job.js';
import { knativeServiceHealth } from './kinds/knative-service.js';
import { namespaceHealth } from './kinds/namespace.js';
import { claimHealth } from './kinds/persistent-volume-claim.js';
import { podHealth } from './kinds/pod.js';
import { disruptionBudgetHealth } from './kinds/pod-disruption-budget.js';
import { replicaSetHealth } from './kinds/replica-set.js';
import { quotaHealth } from './kinds/resource-quota.js';
import { serviceHealth } from './kinds/service.js';
import { statefulSetHealth } from './kinds/stateful-set.js';
import { endingHealth } from './pods/task.js';

interface Rule {
  health(live: KubeObject, context: HealthContext): Health;
  /** The kinds that the rule always looks up, so that they can be listed in parallel. */
  reads?: ResourceType[];
  /** For a kind that rolls out a pod template: whether it is still this release's. */
  keeps?: typeof keepsTemplate;
  /** Whether it has `spec.replicas`. */
  scales?: boolean;
}

const ONLY_EXIST = [
  ...['ConfigMap', 'Endpoints', 'LimitRange', 'PersistentVolume', 'PodTemplate', 'Secret', 'ServiceAccount'],
  ...['ClusterRole', 'ClusterRoleBinding', 'Role', 'RoleBinding'].map((kind) => `${kind}.rbac.authorization.k8s.io`),
  ...[
    'MutatingWebhookConfiguration',
    'ValidatingAdmissionPolicy',
    'ValidatingAdmissionPolicyBinding',
    'ValidatingWebhookConfiguration',
  ].map((kind) => `${kind}.admissionregistration.k8s.io`),
  'CSIDriver.storage.k8s.io',
  'EndpointSlice.discovery.k8s.io',
  'IngressClass.networking.k8s.io',
  'Lease.coordination.k8s.io',
  'NetworkPolicy.networking.k8s.io',
  'PriorityClass.scheduling.k8s.io',
  'RuntimeClass.node.k8s.io',
  'StorageClass.storage.k8s.io',
];

const RULES: Record<string, Rule> = {
  ...Object.fromEntries(ONLY_EXIST.map((kind) => [kind, { health: () => ready('exists') }])),
  'APIService.apiregistration.k8s.io': { health: apiServiceHealth },
  'CronJob.batch': { health: cronJobHealth },
  'CustomResourceDefinition.apiextensions.k8s.io': { health: crdHealth },
  'DaemonSet.apps': { health: daemonSetHealth, reads: [TYPES.pod], keeps: keepsTemplate },
  'Deployment.apps': {
    health: deploymentHealth,
    reads: [TYPES.replicaSet, TYPES.pod],
    keeps: keepsTemplate,
    scales: true,
  },
  // Its image triggers change its template by design.
  'DeploymentConfig.apps.openshift.io': { health: customResourceHealth, scales: true },
  'HorizontalPodAutoscaler.autoscaling': { health: autoscalerHealth },
  'Ingress.networking.k8s.io': { health: ingressHealth },
  'Job.batch': { health: jobHealth, reads: [TYPES.pod] },
  Namespace: { health: namespaceHealth },
  PersistentVolumeClaim: { health: claimHealth },
  Pod: { health: podHealth },
  'PodDisruptionBudget.policy': { health: disruptionBudgetHealth },
  'ReplicaSet.apps': { health: replicaSetHealth, reads: [TYPES.pod], keeps: keepsTemplate, scales: true },
  ResourceQuota: { health: quotaHealth },
  // Its operator may write the template back in another form, such as `500m` for `0.5`.
  'Rollout.argoproj.io': { health: customResourceHealth, keeps: hasImagesOf, scales: true },
  Service: { health: serviceHealth },
  'Service.serving.knative.dev': { health: knativeServiceHealth, reads: [TYPES.pod], keeps: keepsTemplate },
  'StatefulSet.apps': { health: statefulSetHealth, reads: [TYPES.pod], keeps: keepsTemplate, scales: true },
};

/** Whether the target's metadata is enough to judge it. */
export function onlyHasToExist({ type, directives }: WaitTarget): boolean {
  return ONLY_EXIST.includes(groupKind(type)) && !directives.rolloutConditions;
}

/** A task is always awaited, since the rest of the deploy depends on it. */
function isJudged({ directives, task }: WaitTarget): boolean {
  return task || directives.requiredRollout !== 'none';
}

export function kindsReadFor(type: ResourceType): ResourceType[] {
  return RULES[groupKind(type)]?.reads ?? [];
}

/** The health of a live object. `live` is undefined if it has been deleted. */
export function healthOf(live: KubeObject | undefined, context: HealthContext): Health {
  return withCaveat(ownHealth(live, context), live, context);
}

function ownHealth(live: KubeObject | undefined, context: HealthContext): Health {
  const kind = groupKind(context.type);
  if (!live || isDeletedUnfinished(live)) return deleted(live, context);
  const recorded = recordedEnding(live);
  if (recorded) return endingHealth(recorded);
  if (!isJudged(context)) return ready('exists; required-rollout is none');
  const rule = RULES[kind];
  const { object, manifest, before } = context;
  if (rule?.keeps && (!rule.keeps(live, object, manifest) || takesBack(live, object, before))) {
    const hint = 'Find out what else changes this object, then deploy again.';
    return failed({ reason: 'Superseded', message: 'someone else changed its pod template meanwhile', hint });
  }
  const { rolloutConditions } = context.directives;
  if (rolloutConditions && !context.task) return declaredHealth(live, rolloutConditions, context);
  if (rule) return rule.scales ? withIntendedScale(live, rule.health, context) : rule.health(live, context);
  if (isCustomGroup(context.type.group)) return customResourceHealth(live, context);
  return unverified('NoRule', 'davit has no rule for this kind');
}

function deleted(live: KubeObject | undefined, context: HealthContext): Health {
  if (!live && deletesItself(context.object)) {
    const hint = 'If ttlSecondsAfterFinished removed it, raise that value.';
    return failed({ reason: 'Deleted', message: 'it was deleted before its result could be read', hint });
  }
  const hint = context.object.metadata.deletionTimestamp
    ? 'Wait until it is gone, then deploy again. A finalizer may be delaying the deletion.'
    : 'Find out what deleted it, then deploy again.';
  return failed({ reason: 'Deleted', message: live ? 'it is being deleted' : 'it was deleted', hint });
}
