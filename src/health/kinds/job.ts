import { dig } from '../../model/json.js';
import { groupKind, type KubeObject } from '../../model/object.js';
import { TYPES } from '../../model/resource-type.js';
import { type Condition, condition, describeCondition, numberAt, statusCount } from '../../workloads/conditions.js';
import { containersIn, isActive, phaseOf } from '../../workloads/pods.js';
import type { HealthContext } from '../context.js';
import { type Cause, failed, type Health, heldBack, ready, type Trouble, UNTIL_TIMEOUT, waiting } from '../health.js';
import { exitCause } from '../pods/causes.js';
import { creationTroubles } from '../pods/creation.js';
import { podState } from '../pods/pod-state.js';
import { describeStages } from '../pods/rollout.js';
import { disruptionOf, lingering, mainContainerOutcome } from '../pods/task.js';

export function jobHealth(job: KubeObject, context: HealthContext): Health {
  if (condition(job, 'Complete', 'True')) return ready('completed', { exitCode: 0 });
  const failure = failureOf(job);
  const isSuspended = dig(job, 'spec', 'suspend') === true;
  if (!context.task && !failure) {
    if (isSuspended && dig(context.object, 'spec', 'suspend'))
      return heldBack('Suspended', 'it is suspended, so it has not run');
    if (context.directives.requiredRollout === 'none') return ready('created; required-rollout is none');
  }

  const pods = (context.ownedBy(TYPES.pod, job) ?? []).toSorted(
    (a, b) => Date.parse(b.metadata.creationTimestamp ?? '') - Date.parse(a.metadata.creationTimestamp ?? ''),
  );
  const decided = byMainContainer(job, pods, context);
  if (decided) return decided;
  if (failure) return failed(explainFailure(failure, pods));
  if (isSuspended)
    return waiting('suspended', { reason: 'Suspended', hint: 'Resume the Job, or remove spec.suspend.' });
  return running(job, pods, context);
}

/** The controller has given its verdict, so a deletion from now on is only `ttlSecondsAfterFinished` at work. */
export function hasFinished(job: KubeObject): boolean {
  return Boolean(condition(job, 'Complete', 'True') ?? failureOf(job));
}

export function deletesItself(object: KubeObject): boolean {
  return groupKind(object) === 'Job.batch' && dig(object, 'spec', 'ttlSecondsAfterFinished') !== undefined;
}

// FailureTarget comes first, while the pods are still being stopped.
function failureOf(job: KubeObject): Condition | undefined {
  return condition(job, 'Failed', 'True') ?? condition(job, 'FailureTarget', 'True');
}

function completionsOf(job: KubeObject): number {
  return numberAt(job, 'spec', 'completions') ?? numberAt(job, 'spec', 'parallelism') ?? 1;
}

function byMainContainer(job: KubeObject, pods: KubeObject[], context: HealthContext): Health | undefined {
  const undisturbed = pods.filter((pod) => !pod.metadata.deletionTimestamp && !disruptionOf(pod));
  const successes = undisturbed.filter((pod) => mainContainerOutcome(pod, context)?.state === 'ready');
  const done = new Set(
    successes.map(({ metadata }) => metadata.annotations?.['batch.kubernetes.io/job-completion-index'] ?? metadata.uid),
  );
  if (successes[0] && done.size >= completionsOf(job)) return mainContainerOutcome(successes[0], context);
  // A pod that its sidecar keeps alive never fails, so the Job would never retry.
  return undisturbed
    .filter((pod) => containersIn(pod).some(({ role, runningSince }) => role === 'app' && runningSince))
    .map((pod) => mainContainerOutcome(pod, context))
    .find((outcome) => outcome?.state === 'failed');
}

function explainFailure(failure: Condition, newestFirst: KubeObject[]): Cause {
  if (failure.reason === 'DeadlineExceeded') {
    const hint = 'Raise the deadline if it needs longer.';
    return { reason: 'DeadlineExceeded', message: 'it ran past its activeDeadlineSeconds', hint };
  }
  const reason = failure.reason === 'BackoffLimitExceeded' ? failure.reason : 'JobFailed';
  const crash = lastCrash(newestFirst);
  if (!crash) return { reason, message: describeCondition(failure), hint: 'Mend the cause, then deploy again.' };
  const ending = reason === 'JobFailed' ? failure.message : 'the Job has no retries left';
  return { ...crash, reason, message: `${crash.message}; ${ending}` };
}

function lastCrash(newestFirst: KubeObject[]): Cause | undefined {
  for (const container of newestFirst.flatMap(containersIn)) {
    // Once the Job gives up it kills the attempt under way, whose exit code says nothing.
    const exit = container.previousExit ?? container.exit;
    if (container.role !== 'sidecar' && exit?.code) return exitCause(container, exit, 'ContainerFailed');
  }
  return undefined;
}

function running(job: KubeObject, pods: KubeObject[], context: HealthContext): Health {
  const active = pods.filter(isActive);
  const states = active.map((pod) => podState(pod, context, true));
  const stuck = active.map((pod) => lingering(pod, context)).find(Boolean);
  const succeeded = statusCount(job, 'succeeded');
  const crash = lastCrash(pods.filter((pod) => phaseOf(pod) === 'Failed'));
  const troubles: Trouble[] = [
    // How many crashes are too many is for backoffLimit to say.
    ...states.flatMap((state) => state.troubles).map((it) => (it.container ? { ...it, graceMs: UNTIL_TIMEOUT } : it)),
    ...(stuck?.troubles ?? []),
    ...(statusCount(job, 'active') === 0 ? creationTroubles(job, pods, context) : []),
    ...(crash && active.length === 0 ? [{ ...crash, graceMs: UNTIL_TIMEOUT }] : []),
  ];
  const failures = statusCount(job, 'failed');
  const message = [
    `${succeeded}/${completionsOf(job)} completed`,
    ...describeStages(states.map(({ stage }) => stage)),
    ...(failures > 0 ? [`${failures} failed`] : []),
  ].join(', ');
  return { ...waiting(message), ...stuck, troubles, progress: succeeded };
}
