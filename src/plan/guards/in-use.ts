import { digString } from '../../model/json.js';
import { controllerOf, describeRef, groupKind, type KubeObject, refKey, refOf } from '../../model/object.js';
import { dependenciesOf, podSpecOf } from '../../workloads/pod-spec.js';
import { isJob } from '../../workloads/task-ending.js';
import { hasEnded, taskStateOf } from '../../workloads/tasks.js';
import type { Skip } from '../plan.js';

const USABLE_KINDS = ['ConfigMap', 'Secret', 'PersistentVolumeClaim', 'ServiceAccount'];

/** Skips an object that a remaining pod uses, or a remaining workload that can start one, such as a CronJob. */
export function inUseGuard(remaining: readonly KubeObject[], podsUnknownIn: readonly string[]) {
  const users = new Map<string, KubeObject>();
  for (const object of remaining.filter(canStartContainers)) {
    const namespace = object.metadata.namespace ?? '';
    for (const needed of dependenciesOf(podSpecOf(object)))
      users.set(refKey({ ...needed, group: '', namespace }), object);
  }

  return (candidate: KubeObject): Skip | undefined => {
    if (!USABLE_KINDS.includes(groupKind(candidate))) return undefined;
    const ref = refOf(candidate);
    const user = users.get(refKey(ref));
    if (user) return { guard: 'InUse', message: `${describeRef(refOf(user))} still uses it` };
    if (!podsUnknownIn.includes(ref.namespace)) return undefined;
    return { guard: 'InUse', message: 'a pod may still use it, and pods could not be listed' };
  };
}

function canStartContainers(object: KubeObject): boolean {
  if (object.metadata.deletionTimestamp) return false;
  if (isJob(object)) return !hasEnded(taskStateOf(object, []));
  if (groupKind(object) === 'Pod') return !['Succeeded', 'Failed'].includes(digString(object, 'status', 'phase') ?? '');
  // A Deployment's old ReplicaSets are history. Those that still have pods are covered by the pods.
  return !(object.kind === 'ReplicaSet' && controllerOf(object));
}
