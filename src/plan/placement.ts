import type { Directives } from '../model/directives.js';
import { groupKind, groupOf, type KubeObject } from '../model/object.js';
import { isCustomGroup } from '../model/resource-type.js';
import { podSpecOf } from '../workloads/pod-spec.js';
import { isTask } from '../workloads/tasks.js';

export const WRITE_PHASES = ['predeploy', 'create-replace', 'apply', 'postdeploy'] as const;
export type WritePhase = (typeof WRITE_PHASES)[number];

const CLASSES = ['PriorityClass.scheduling.k8s.io', 'RuntimeClass.node.k8s.io', 'StorageClass.storage.k8s.io'];
const withClusterKind = (kind: string) => [kind, `Cluster${kind}`].map((name) => `${name}.rbac.authorization.k8s.io`);

const TIERS = [
  ['Namespace', 'CustomResourceDefinition.apiextensions.k8s.io'],
  ['ResourceQuota', 'LimitRange', 'NetworkPolicy.networking.k8s.io', ...CLASSES, 'PersistentVolume'],
  ['ConfigMap', 'Secret', 'PersistentVolumeClaim', 'ServiceAccount', ...withClusterKind('Role')],
  withClusterKind('RoleBinding'),
];
const CUSTOM_TIER = TIERS.length;
const WEIGHTED_TIER = CUSTOM_TIER + 1;

/** When an object is written, and when it is judged. */
export interface Placement {
  phase: WritePhase;
  /** Tier, weight, and 1 for a task. Objects of equal rank are written together, lowest first. */
  rank: [number, number, number];
  judgedIn: 'predeploy' | 'rollout' | 'postdeploy';
}

export function placementOf(object: KubeObject, directives: Directives): Placement {
  const task = isTask(object, directives);
  const tier = priorityTier(object, directives);
  const phase = directives.phase ?? (task || tier !== undefined ? 'predeploy' : phaseByMethod(object, directives));
  if (phase === 'apply' || phase === 'create-replace') return { phase, rank: [0, 0, 0], judgedIn: 'rollout' };

  const weighted: Placement['rank'] = [WEIGHTED_TIER, directives.weight ?? 0, task ? 1 : 0];
  if (phase === 'postdeploy') return { phase, rank: weighted, judgedIn: phase };

  // Annotating a ConfigMap `predeploy` must not move it later than its default tier.
  const keepsTier =
    tier !== undefined && directives.weight === undefined && !(tier === CUSTOM_TIER && directives.phase);
  // A PVC may only bind, and a custom resource only become ready, once this deploy's workloads exist.
  const later =
    groupKind(object) === 'PersistentVolumeClaim' ||
    (tier === CUSTOM_TIER && !directives.phase && !directives.rolloutConditions);
  return { phase, rank: keepsTier ? [tier, 0, 0] : weighted, judgedIn: later ? 'rollout' : phase };
}

/** Negative if the first is written earlier, and 0 if they are written together. */
export function compareOrder(first: Placement, second: Placement): number {
  const [a, b] = [first.rank, second.rank];
  return (
    WRITE_PHASES.indexOf(first.phase) - WRITE_PHASES.indexOf(second.phase) || a[0] - b[0] || a[1] - b[1] || a[2] - b[2]
  );
}

/** Objects with a greater depth depend on those with a smaller one, so they are deleted first. */
export function dependencyDepth(object: KubeObject): number {
  return priorityTier(object, {}) ?? WEIGHTED_TIER;
}

function priorityTier(object: KubeObject, { predeployed }: Directives): number | undefined {
  if (isCustomGroup(groupOf(object.apiVersion))) {
    // No new code may start before the migration.
    return predeployed === false || podSpecOf(object) ? undefined : CUSTOM_TIER;
  }
  const tier = TIERS.findIndex((kinds) => kinds.includes(groupKind(object)));
  return tier < 0 ? undefined : tier;
}

function phaseByMethod(object: KubeObject, { method }: Directives): WritePhase {
  return method || object.metadata.name === undefined ? 'create-replace' : 'apply';
}
