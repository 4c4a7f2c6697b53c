// Where an object goes by its kind and its annotations. order/ then refines that by what it refers to.
import type { Directives } from '../model/directives.js';
import { groupKind, type KubeObject } from '../model/object.js';
import { isCustomResource } from '../model/resource-type.js';
import { podSpecOf } from '../workloads/pod-spec.js';
import { isTask } from '../workloads/tasks.js';
import { RBAC } from './graph/references.js';
import { belongsToRelease } from './release-kinds.js';

export const WRITE_PHASES = ['predeploy', 'create-replace', 'apply', 'postdeploy'] as const;
export type WritePhase = (typeof WRITE_PHASES)[number];

/** The order that no reference gives: a quota governs objects that never name it, and an operator may read any Secret. */
const TIERS = [
  [
    ...['Namespace', 'CustomResourceDefinition.apiextensions.k8s.io'],
    ...['ResourceQuota', 'LimitRange', 'NetworkPolicy.networking.k8s.io', 'PersistentVolume'],
    ...['PriorityClass.scheduling.k8s.io', 'RuntimeClass.node.k8s.io', 'StorageClass.storage.k8s.io'],
  ],
  [
    ...['ConfigMap', 'Secret', 'PersistentVolumeClaim', 'ServiceAccount'],
    ...['Role', 'ClusterRole', 'RoleBinding', 'ClusterRoleBinding'].map((kind) => `${kind}.${RBAC}`),
  ],
];
const CUSTOM_TIER = TIERS.length;
/** A chart's pre hooks come next. Then the tiers above repeat, for the rest of that chart. */
const CHART_HOOK_TIER = CUSTOM_TIER + 1;
export const WEIGHTED_TIER = 2 * CHART_HOOK_TIER + 1;

/** When an object is written, and when it is judged. */
export interface Placement {
  phase: WritePhase;
  /**
   * Tier, weight, and turn, which is 1 for a task unless it is a hook. Objects of one phase and rank are a group, which
   * has to pass before the next starts.
   */
  rank: [number, number, number];
  /** Within its group: how many waits come before it, and how many writes since the last of those. */
  wave: [number, number];
  judgedIn: 'predeploy' | 'rollout' | 'postdeploy';
}

export const IN_APPLY: Placement = { phase: 'apply', rank: [0, 0, 0], wave: [0, 0], judgedIn: 'rollout' };

export function placementOf(object: KubeObject, directives: Directives): Placement {
  const task = isTask(object, directives);
  const tier = tierOf(object, directives);
  const phase = directives.phase ?? (task || tier !== undefined ? 'predeploy' : phaseByMethod(object, directives));
  if (phase === 'apply' || phase === 'create-replace') return { ...IN_APPLY, phase };

  const { weight = 0, hook, inChart } = directives;
  const weightedTier = inChart === 'pre-hook' ? CHART_HOOK_TIER : WEIGHTED_TIER;
  const weighted: Placement['rank'] = [weightedTier, weight, hook?.turn ?? Number(task)];
  if (phase === 'postdeploy') return { phase, rank: weighted, wave: [0, 0], judgedIn: phase };

  // Annotating a ConfigMap `predeploy` must not move it later than its default tier.
  const isWeighted = directives.weight !== undefined || inChart === 'pre-hook';
  const keepsTier = tier !== undefined && !isWeighted && !(tier === CUSTOM_TIER && directives.phase);
  const offset = inChart === 'after-hooks' ? CHART_HOOK_TIER + 1 : 0;
  // A PVC may only bind, and a custom resource only become ready, once this deploy's workloads exist.
  const later =
    groupKind(object) === 'PersistentVolumeClaim' ||
    (tier === CUSTOM_TIER && !directives.phase && !directives.rolloutConditions);
  return {
    phase,
    rank: keepsTier ? [offset + tier, 0, 0] : weighted,
    wave: [0, 0],
    judgedIn: later ? 'rollout' : phase,
  };
}

/** Negative if the first is in an earlier group, and 0 if they are in the same. */
export function compareGroups(first: Placement, second: Placement): number {
  const [a, b] = [first.rank, second.rank];
  return (
    WRITE_PHASES.indexOf(first.phase) - WRITE_PHASES.indexOf(second.phase) || a[0] - b[0] || a[1] - b[1] || a[2] - b[2]
  );
}

/** Negative if the first is written earlier, and 0 if they are written together. */
export function compareOrder(first: Placement, second: Placement): number {
  return compareGroups(first, second) || first.wave[0] - second.wave[0] || first.wave[1] - second.wave[1];
}

/** Its tier in `predeploy`, if its kind puts it there. */
export function tierOf(object: KubeObject, directives: Directives = {}): number | undefined {
  if (!isCustomResource(object)) {
    const tier = TIERS.findIndex((kinds) => kinds.includes(groupKind(object)));
    return tier < 0 ? undefined : tier;
  }
  const { predeployed, rolloutConditions, weight } = directives;
  // No new code may start before the migration.
  if (predeployed === false || podSpecOf(object)) return undefined;
  const asksForPredeploy = predeployed || rolloutConditions || weight !== undefined;
  return belongsToRelease(object) && !asksForPredeploy ? undefined : CUSTOM_TIER;
}

function phaseByMethod(object: KubeObject, { method }: Directives): WritePhase {
  return method || object.metadata.name === undefined ? 'create-replace' : 'apply';
}
