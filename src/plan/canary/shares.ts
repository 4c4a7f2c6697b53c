import { withReplicas } from '../../apply/merge/declared.js';
import { canaryPods, percentOf } from '../../model/canary.js';
import type { CanaryStep } from '../../model/events.js';
import { type KubeObject, refOf } from '../../model/object.js';
import { desiredReplicas, podCountsOf } from '../../workloads/rollout.js';
import type { CanaryStepStage, RunningCount, Twin } from './types.js';

export function runningCountOf(deployment: KubeObject | undefined): RunningCount {
  return deployment
    ? { replicas: desiredReplicas(deployment), ready: podCountsOf(deployment).ready }
    : { replicas: 0, ready: 0 };
}

/** A twin's size follows from the replicas. Its real share follows from the pods that are ready, as the traffic does. */
export function describeStep(stage: CanaryStepStage, countOf = (twin: Twin) => twin.running): CanaryStep {
  const { step, steps, size, durationMs, twins, checks } = stage;
  const shares = twins.map((twin) => {
    const { replicas, ready } = countOf(twin);
    const pods = canaryPods(size, replicas);
    const names = { deployment: twin.origin, twin: refOf(twin.object).name };
    return { ...names, pods, runningPods: ready, percent: percentOf(pods, ready) };
  });
  return { step, steps, size, durationMs, shares, checks: checks.map(({ object }) => refOf(object)) };
}

export function sizedTwins({ twins }: CanaryStepStage, { shares }: CanaryStep): Twin[] {
  return twins.map((twin, i) => ({ ...twin, object: withReplicas(twin.object, shares[i]?.pods) }));
}
