import { condition, describeCondition, isObserved } from '../../workloads/conditions.js';
import type { KnativeService } from '../../workloads/types.js';
import type { HealthContext } from '../context.js';
import { type Health, UNOBSERVED, UNTIL_TIMEOUT, waiting } from '../health.js';
import { missingPodTroubles, reportedTrouble, withRetryHint } from '../knative/failure.js';
import { currentRevision, revisionPodStates, revisionPods } from '../knative/revision.js';
import { trafficHealth } from '../knative/traffic.js';
import { type PodState, stageHint } from '../pods/pod-state.js';
import { rejectionTroubles } from '../pods/rejection.js';
import { describeStages } from '../pods/unfinished.js';

/**
 * Only `Ready: True` passes, but the pods decide a failure: Knative reports a crash only at its progress deadline, and
 * reports False at once for a pod that merely waits for a node.
 */
export function knativeServiceHealth(service: KnativeService, context: HealthContext): Health {
  const state = condition(service, 'Ready');
  if (!isObserved(service) || !state) return UNOBSERVED;
  const pods = revisionPods(service, context);
  const states = revisionPodStates(pods, context);
  if (state.status === 'True' && !isUnproven(states)) return trafficHealth(service, context);

  const unready = states.filter(({ stage }) => stage !== 'ready');
  const troubles = [...states.flatMap(({ troubles }) => troubles), ...rejectionTroubles(pods ?? [], context)];
  // The pods are gone by the time that Knative has given up on them.
  context.remember('pod trouble', troubles.find(({ container }) => container)?.message);
  if (state.status === 'False') {
    troubles.push(...missingPodTroubles(service, pods, context));
    // False outlasts its cause until a pod is ready, so it means nothing while one is on its way.
    if (troubles.length + unready.length === 0) troubles.push(reportedTrouble(service, pods !== undefined));
  }

  const stages = describeStages(unready.map(({ stage }) => stage)).join(', ');
  const message = stages
    ? `revision ${currentRevision(service, context)}: ${stages}`
    : (troubles[0]?.message ?? describeCondition(state));
  return waiting(message, {
    troubles: troubles.map((trouble) => withRetryHint(trouble, service, context)),
    progress: states.length - unready.length,
    hint: unready.map(stageHint).find(Boolean),
  });
}

/** Knative stays ready when its pods crash. A pod that only waits to start is no fault, since they come and go with load. */
function isUnproven(states: PodState[]): boolean {
  const stages = states.map(({ stage }) => stage);
  return (
    states.some(({ troubles }) => troubles.some(({ container, graceMs }) => container || graceMs !== UNTIL_TIMEOUT)) ||
    (stages.includes('settling') && !stages.includes('ready'))
  );
}
