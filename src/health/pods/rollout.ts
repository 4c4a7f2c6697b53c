import { digObjects } from '../../model/json.js';
import type { KubeObject } from '../../model/object.js';
import { podSpecOf } from '../../model/pod-spec.js';
import { count } from '../../model/text.js';
import { desiredReplicas, statusCount } from '../fields.js';
import { type Health, ready, type Trouble, waiting } from '../health.js';
import type { Scene } from '../scene.js';
import { hasEnded, isActive } from './containers.js';
import { creationTroubles } from './creation.js';
import { type PodState, podState } from './pod-state.js';

/** A workload's pods, by whether they are of the present template. */
export interface Revisions {
  current: KubeObject[];
  outdated: KubeObject[];
}

export interface Rollout {
  desired: number;
  /** How many pods of the present template have to be ready. */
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
export function rolloutHealth(rollout: Rollout, scene: Scene): Health {
  const { desired, needed, available, surplus, pods, creator, notice } = rollout;
  const states = pods?.current.filter(isActive).map((pod) => podState(pod, scene)) ?? [];
  const settled = pods ? states.filter(({ stage }) => stage === 'ready').length : available;
  const readyCount = Math.min(settled, available, desired);
  const tally = `${readyCount}/${desired} ready`;

  if (readyCount >= needed && surplus <= 0) {
    const unproven = !pods && needed > 0 && lacksProbe(scene.object) && !scene.hasLasted('available', scene.settleMs);
    return unproven ? waiting(`${tally}, settling`) : ready(tally, { notice });
  }

  const outdated = pods?.outdated.filter((pod) => !hasEnded(pod)) ?? [];
  const everyPod = pods ? [...pods.current, ...pods.outdated] : [];
  return waiting(
    [
      tally,
      ...describeStages(states.filter(({ stage }) => stage !== 'ready')),
      ...(surplus > 0 ? [`${count(surplus, 'old pod')} left`] : []),
    ].join(', '),
    {
      troubles: [
        ...states.flatMap(({ troubles }) => troubles),
        ...(creator ? creationTroubles(creator, everyPod, scene) : []),
        ...(rollout.troubles ?? []),
      ],
      progress: settled - (pods ? outdated.length : surplus),
      draining: outdated.some((pod) => pod.metadata.deletionTimestamp),
      hint: states.some(({ stage }) => stage === 'not ready') ? NOT_READY_HINT : undefined,
    },
  );
}

export const NOT_READY_HINT = 'A pod runs but does not become ready: check its readiness probe and its log.';

/** `1 pulling image`, `2 starting`. */
export function describeStages(states: PodState[]): string[] {
  const stages = states.map(({ stage }) => stage).sort();
  return [...new Set(stages)].map((stage) => `${stages.filter((other) => other === stage).length} ${stage}`);
}

export function splitRevisions(pods: KubeObject[], isCurrent: (pod: KubeObject) => boolean): Revisions {
  return { current: pods.filter(isCurrent), outdated: pods.filter((pod) => !isCurrent(pod)) };
}

/** It wants no pod and has none, so no controller has anything to prove. */
export function isScaledToZero(workload: KubeObject): boolean {
  return desiredReplicas(workload) === 0 && statusCount(workload, 'replicas') === 0;
}

export function lacksProbe(workload: KubeObject): boolean {
  return digObjects(podSpecOf(workload), 'containers').some((container) => !container.readinessProbe);
}
