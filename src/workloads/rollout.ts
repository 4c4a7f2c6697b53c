// How a workload replaces its pods. These work on manifests as well as on live objects.
import { dig, isJsonObject } from '../model/json.js';
import { groupKind, type KubeObject, type ObjectRef } from '../model/object.js';
import type { Deployment, StatefulSet, Workload } from './types.js';

const ROLLING_KINDS = ['DaemonSet.apps', 'Deployment.apps', 'StatefulSet.apps'];

export function isWorkload(object: KubeObject | ObjectRef): boolean {
  return [...ROLLING_KINDS, 'ReplicaSet.apps'].includes(groupKind(object));
}

/** Whether it is of a kind whose controller can replace its pods with those of a new template. */
export function isRollingKind(object: KubeObject | ObjectRef): boolean {
  return ROLLING_KINDS.includes(groupKind(object));
}

export function isDeployment(object: KubeObject | ObjectRef): boolean {
  return groupKind(object) === 'Deployment.apps';
}

export function isService(object: KubeObject | ObjectRef): boolean {
  return groupKind(object) === 'Service';
}

export function isWorkloadOrPod(object: KubeObject | ObjectRef): boolean {
  return isWorkload(object) || groupKind(object) === 'Pod';
}

export function desiredReplicas(workload: KubeObject): number {
  return (workload as Deployment).spec?.replicas ?? 1;
}

/** How many pods a workload's status counts. A DaemonSet has its own names for them. */
export function podCountsOf(workload: KubeObject): { all: number; updated: number; ready: number } {
  const count = (field: string) => Number(dig(workload, 'status', field) ?? 0);
  return groupKind(workload) === 'DaemonSet.apps'
    ? { all: count('currentNumberScheduled'), updated: count('updatedNumberScheduled'), ready: count('numberReady') }
    : { all: count('replicas'), updated: count('updatedReplicas'), ready: count('readyReplicas') };
}

export function hasOutdatedPods(workload: KubeObject): boolean {
  const { all, updated } = podCountsOf(workload);
  return updated < all;
}

export function isPaused(workload: KubeObject): boolean {
  return (workload as Deployment).spec?.paused === true;
}

export function updatesOnDelete(workload: KubeObject): boolean {
  return (workload as StatefulSet).spec?.updateStrategy?.type === 'OnDelete';
}

export function partitionOf(workload: KubeObject): number {
  return (workload as StatefulSet).spec?.updateStrategy?.rollingUpdate?.partition ?? 0;
}

/** A number of pods, from a number or a percentage of `total`. */
export function podsIn(value: number | string, total: number, round: (share: number) => number): number {
  return typeof value === 'number' ? value : round((total * Number.parseInt(value, 10)) / 100);
}

/**
 * Whether a change to this object's pod template leaves pods of the old template running.
 * That is always so for a kind that does not roll its pods, such as a ReplicaSet or a Job.
 */
export function keepsOldPods(workload: KubeObject): boolean {
  if (!isRollingKind(workload)) return true;
  return isPaused(workload) || updatesOnDelete(workload) || partitionOf(workload) > 0;
}

/** The labels that a workload gives its pods. */
export function templateLabels(workload: KubeObject): Record<string, string> {
  return (workload as Workload).spec?.template?.metadata?.labels ?? {};
}

/** Whether a Service's selector matches those labels. It does not compare their namespaces. */
export function selectsPodsOf(service: KubeObject, workload: KubeObject): boolean {
  const selector = dig(service, 'spec', 'selector');
  const wanted = isJsonObject(selector) ? Object.entries(selector) : [];
  return wanted.length > 0 && wanted.every(([key, value]) => templateLabels(workload)[key] === value);
}

/** A pod's labels, or those that a workload gives its pods. */
export function podLabelsOf(object: KubeObject): Record<string, string> {
  return object.kind === 'Pod' ? (object.metadata.labels ?? {}) : templateLabels(object);
}
