import { groupKind, type KubeObject } from '../model/object.js';
import { TYPES } from '../model/resource-type.js';
import type { Revisions } from '../workloads/revisions.js';
import type { HealthContext } from './context.js';
import { daemonSetPods } from './kinds/daemon-set.js';
import { deploymentPods } from './kinds/deployment.js';
import { replicaSetPods } from './kinds/replica-set.js';
import { statefulSetPods } from './kinds/stateful-set.js';
import { revisionPods } from './knative/revision.js';
import { operatorPods } from './operators/pods.js';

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
  if (groupKind(object) === 'Service.serving.knative.dev') return revisionPods(object, context) ?? [];
  return revisionsOf(object, context)?.current ?? operatorPods(object, context) ?? [];
}

/** Undefined for another kind, and if the pods cannot be read. */
export function revisionsOf(workload: KubeObject, context: HealthContext): Revisions | undefined {
  return WORKLOADS[groupKind(workload)]?.(workload, context);
}
