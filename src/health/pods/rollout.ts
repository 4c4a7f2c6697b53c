import type { KubeObject } from '../../model/object.js';
import { count } from '../../model/text.js';
import { isActive, isTerminal } from '../../workloads/pods.js';
import type { Revisions } from '../../workloads/revisions.js';
import { desiredReplicas } from '../../workloads/rollout.js';
import type { Deployment, ReplicaSet, StatefulSet, Workload } from '../../workloads/types.js';
import type { HealthContext } from '../context.js';
import { type Health, ready, type Trouble, UNTIL_TIMEOUT, waiting } from '../health.js';
import { creationTroubles } from './creation.js';
import { podState, type Stage } from './pod-state.js';

export interface Rollout {
  desired: number;
  /** How many pods of the current template have to be ready. */
  needed: number;
  /** How many the controller counts as available. */
  available: number;
  /** How many more pods the controller has to remove. */
  surplus: number;
  /** Undefined if pods cannot be read. */
  pods: Revisions | undefined;
  /** The object that creates the pods, if it is short of them. */
  creator?: KubeObject;
  troubles?: Trouble[];
  notice?: string;
}

/** Ready once both the controller's status and the pods themselves say so. */
export function rolloutHealth(rollout: Rollout, context: HealthContext): Health {
  const { desired, needed, available, surplus, pods, creator, notice } = rollout;
  const states = pods?.current.filter(isActive).map((pod) => podState(pod, context)) ?? [];
  const settled = pods ? states.filter(({ stage }) => stage === 'ready').length : available;
  const readyCount = Math.min(settled, available, desired);
  const summary = `${readyCount}/${desired} ready`;

  if (readyCount >= needed && surplus <= 0) {
    const unproven =
      !pods && needed > 0 && lacksProbe(context.object) && !context.hasLasted('available', context.settleMs);
    return unproven ? waiting(`${summary}, settling`) : ready(summary, { notice });
  }

  const outdated = pods?.outdated.filter((pod) => !isTerminal(pod)) ?? [];
  const everyPod = pods ? [...pods.current, ...pods.outdated] : [];
  const stopping = outdated.filter((pod) => pod.metadata.deletionTimestamp).length;
  const uncreated = pods ? desired - states.length : 0;
  const stages = [
    ...states.map(({ stage }) => stage).filter((stage) => stage !== 'ready'),
    // Ready, but not yet for minReadySeconds.
    ...Array<Stage>(Math.min(settled, desired) - readyCount).fill('settling'),
  ];
  // Each new pod that becomes available retires an old one, which frees its share of a quota.
  const mayFreeQuota = stages.length > 0 && outdated.length > 0;
  const refusals = (creator ? creationTroubles(creator, everyPod, context) : []).map((trouble) =>
    mayFreeQuota && trouble.reason === 'QuotaExceeded' ? { ...trouble, graceMs: UNTIL_TIMEOUT } : trouble,
  );
  return waiting(
    [
      summary,
      ...describeStages(stages),
      ...(uncreated > 0 ? [`${uncreated} not created yet`] : []),
      ...(surplus > 0 ? [`${count(surplus, 'old pod')} left`] : []),
      ...(surplus <= 0 && stopping > 0 ? [`${count(stopping, 'old pod')} stopping`] : []),
    ].join(', '),
    {
      troubles: [...states.flatMap(({ troubles }) => troubles), ...refusals, ...(rollout.troubles ?? [])],
      progress: settled - (pods ? outdated.length : surplus),
      draining: stopping > 0,
      hint: stages.map((stage) => STAGE_HINTS[stage]).find(Boolean),
    },
  );
}

export const STAGE_HINTS: Partial<Record<Stage, string>> = {
  'not ready': 'A pod runs but does not become ready: check its readiness probe and its log.',
  'held by a readiness gate': "Check the controller that sets the pod's readiness gate, often a load balancer's.",
};

/** `1 pulling image`, `2 starting`. */
export function describeStages(stages: Stage[]): string[] {
  return [...new Set(stages)].sort().map((stage) => `${stages.filter((other) => other === stage).length} ${stage}`);
}

/** A workload that wants no pods and has none is ready without waiting for its controller. */
export function isScaledToZero(workload: Deployment | ReplicaSet | StatefulSet): boolean {
  return desiredReplicas(workload) === 0 && !workload.status?.replicas;
}

export function lacksProbe(workload: KubeObject): boolean {
  return ((workload as Workload).spec?.template?.spec?.containers ?? []).some(({ readinessProbe }) => !readinessProbe);
}
