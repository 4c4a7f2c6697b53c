import { dig, digObjects } from '../../model/json.js';
import { controllerOf, type KubeObject } from '../../model/object.js';
import { type ResourceType, TYPES } from '../../model/resource-type.js';
import { matchesSelector } from '../../model/selector.js';
import { findController } from '../../workloads/owners.js';
import { keepsOldPods, templateLabels } from '../../workloads/rollout.js';
import type { Deployment, Pod } from '../../workloads/types.js';
import type { HealthContext } from '../context.js';

type Labels = Record<string, string>;

/** Controllers give these to each pod, whatever its template says. */
const CONTROLLER_LABELS = [
  'apps.kubernetes.io/pod-index',
  'controller-revision-hash',
  'pod-template-generation',
  'pod-template-hash',
  'statefulset.kubernetes.io/pod-name',
];

/** Whether its workload is replacing it with a pod that lacks one of these labels. */
export function isBeingRelabeled(pod: Pod, selector: Labels, context: HealthContext): boolean {
  const ownerOf = (object: KubeObject | undefined, type: ResourceType) => {
    if (!object || controllerOf(object)?.kind !== type.kind) return undefined;
    return findController(object, context.withLabels(type, {}) ?? []);
  };
  // ReplicaSets can be many, so they are listed only if a Deployment may be relabeling this pod.
  const mayRelabel = (deployment: Deployment) =>
    matchesSelector(pod, deployment.spec?.selector?.matchLabels ?? {}) && droppedBy(deployment, selector).length > 0;
  if (controllerOf(pod)?.kind === 'ReplicaSet' && !context.withLabels(TYPES.deployment, {})?.some(mayRelabel))
    return false;
  const replicaSet = ownerOf(pod, TYPES.replicaSet);
  const workload =
    ownerOf(replicaSet, TYPES.deployment) ?? ownerOf(pod, TYPES.statefulSet) ?? ownerOf(pod, TYPES.daemonSet);
  if (!workload || keepsOldPods(workload)) return false;

  // Whoever added a label later, as an operator does to mark the primary, will label the successor too.
  const cameFromTemplate = (key: string) =>
    replicaSet ? templateLabels(replicaSet)[key] === selector[key] : wasCreatedWith(pod, key);
  return droppedBy(workload, selector).some(cameFromTemplate);
}

/** The labels of the selector that the workload's next pods will not match. */
function droppedBy(workload: KubeObject, selector: Labels): string[] {
  const next = templateLabels(workload);
  return Object.keys(selector).filter((key) => next[key] !== selector[key] && !CONTROLLER_LABELS.includes(key));
}

// The template that made this pod is in a ControllerRevision, which a restricted account may not read.
function wasCreatedWith(pod: Pod, key: string): boolean {
  return digObjects(pod.metadata.managedFields).some((entry) =>
    ['controller-revision-hash', key].every((label) => dig(entry, 'fieldsV1', 'f:metadata', 'f:labels', `f:${label}`)),
  );
}
