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

/** The twin with the replicas for a step, beside these running pods. */
export function sized(twin: Twin, size: string, running = twin.running): Twin {
  return { ...twin, running, object: withReplicas(twin.object, canaryPods(size, running.replicas)) };
}

/** The real share goes by the pods that are ready, as the traffic does. */
export function describeStep({ step, steps, size, durationMs, twins, checks }: CanaryStepStage): CanaryStep {
  const shares = twins.map(({ origin: deployment, object, running: { ready } }) => {
    const pods = desiredReplicas(object);
    return { deployment, twin: refOf(object).name, pods, runningPods: ready, percent: percentOf(pods, ready) };
  });
  return { step, steps, size, durationMs, shares, checks: checks.map(({ object }) => refOf(object)) };
}
