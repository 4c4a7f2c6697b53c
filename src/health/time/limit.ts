import { groupKind, type ObjectRef } from '../../model/object.js';

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const DEFAULT_GLOBAL_MS = 5 * MINUTE;

/** The same limits as krane's. A Deployment has its progress deadline instead. */
const KIND_LIMITS: Record<string, number> = {
  'CustomResourceDefinition.apiextensions.k8s.io': 2 * MINUTE,
  'Deployment.apps': Number.POSITIVE_INFINITY,
  'HorizontalPodAutoscaler.autoscaling': 3 * MINUTE,
  'Job.batch': 10 * MINUTE,
  Pod: 10 * MINUTE,
  'PodDisruptionBudget.policy': 10 * SECOND,
  ResourceQuota: 30 * SECOND,
  Service: 7 * MINUTE,
  // `service apply --wait-timeout` must allow kn's default of ten minutes, and longer.
  'Service.serving.knative.dev': Number.POSITIVE_INFINITY,
  'StatefulSet.apps': 10 * MINUTE,
};
const OTHER_KINDS_MS = 5 * MINUTE;

export interface Limit {
  ms: number;
  /** How to get more time. */
  hint: string;
}

export function globalLimit(globalMs: number | undefined, flag = '--global-timeout'): Limit {
  return { ms: globalMs ?? DEFAULT_GLOBAL_MS, hint: `If it only needs more time, raise ${flag}.` };
}

/** How long one object is waited for. `globalMs` is `--global-timeout`, if it was given. */
export function limitFor(
  type: Pick<ObjectRef, 'group' | 'kind'>,
  overrideMs?: number,
  globalMs?: number,
  flag?: string,
): Limit {
  const ms = overrideMs ?? KIND_LIMITS[groupKind(type)] ?? OTHER_KINDS_MS;
  const global = globalLimit(globalMs, flag);
  const beatsDefault = overrideMs !== undefined && globalMs === undefined;
  if (!beatsDefault && global.ms < ms) return global;
  const verb = overrideMs === undefined ? 'add' : 'raise';
  return { ms, hint: `If it only needs more time, ${verb} the annotation davit/timeout-override.` };
}
