import { TYPES } from '../../model/resource-type.js';
import { isCertainToSucceed } from '../../workloads/certain-success.js';
import { isActive, phaseOf, sortNewestFirst } from '../../workloads/pods.js';
import { completionsOf, taskEnding } from '../../workloads/task-ending.js';
import type { Job, Pod } from '../../workloads/types.js';
import type { HealthContext } from '../context.js';
import { type Health, heldBack, type Trouble, UNTIL_TIMEOUT, waiting } from '../health.js';
import { creationTroubles } from '../pods/creation.js';
import { podState } from '../pods/pod-state.js';
import { rejectionTroubles } from '../pods/rejection.js';
import { endingHealth, lastCrash, mainContainerFor, stillRunning } from '../pods/task.js';
import { describeStages } from '../pods/unfinished.js';

export function jobHealth(job: Job, context: HealthContext): Health {
  const mainContainer = mainContainerFor(job, context);
  const byOwnStatus = taskEnding(job, [], mainContainer);
  // Pods can overturn or explain a failure, but a success needs no request for them.
  if (byOwnStatus?.state === 'succeeded') return endingHealth(byOwnStatus);
  const isSuspendedByManifest = isSuspended(context.manifest ?? context.object);
  if (!context.task && !byOwnStatus && isSuspended(job) && isSuspendedByManifest)
    return heldBack('Suspended', 'it is suspended, so it has not run');

  const pods = sortNewestFirst(context.ownedBy(TYPES.pod, job) ?? []);
  const ending = taskEnding(job, pods, mainContainer);
  if (ending) return endingHealth(ending, pods);
  if (!isSuspended(job)) return running(job, pods, context);
  if (isSuspendedByManifest)
    return waiting('suspended', {
      reason: 'Suspended',
      hint: 'Resume the Job, or remove spec.suspend.',
      needsChange: true,
    });
  return waiting('suspended, but not by its manifest', {
    reason: 'Suspended',
    hint: 'If a queue holds it, see why it has not been admitted. Otherwise resume the Job.',
  });
}

function isSuspended(job: Job): boolean {
  return job.spec?.suspend === true;
}

function running(job: Job, pods: Pod[], context: HealthContext): Health {
  const active = pods.filter(isActive);
  const states = active.map((pod) => podState(pod, context, true));
  const stuck = active.map((pod) => stillRunning(pod, context)).find(Boolean);
  const { succeeded = 0, failed: failures = 0 } = job.status ?? {};
  const crash = lastCrash(pods.filter((pod) => phaseOf(pod) === 'Failed'));
  const troubles: Trouble[] = [
    ...states.flatMap((state) => state.troubles).map((it) => (it.container ? retried(it) : it)),
    ...(stuck?.troubles ?? []),
    ...rejectionTroubles(pods, context).map((it) => ({ ...it, graceMs: it.graceMs ?? UNTIL_TIMEOUT })),
    ...(!job.status?.active ? creationTroubles(job, pods, context) : []),
    ...(crash && active.length === 0 ? [retried(crash)] : []),
  ];
  const message = [
    `${succeeded}/${completionsOf(job)} completed`,
    ...describeStages(states.map(({ stage }) => stage)),
    ...(failures > 0 ? [`${failures} failed`] : []),
  ].join(', ');
  return {
    ...waiting(message),
    ...stuck,
    troubles,
    progress: succeeded,
    ...(isCertainToSucceed(job, pods) && { isCertain: true }),
  };
}

/** backoffLimit decides how many crashes are too many, so the failure grace does not apply. */
function retried(crash: Trouble): Trouble {
  return { ...crash, graceMs: UNTIL_TIMEOUT, needsChange: crash.needsChange || crash.graceMs !== UNTIL_TIMEOUT };
}
