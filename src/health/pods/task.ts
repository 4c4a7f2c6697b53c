// Pods that run to completion, alone or for a Job.
import type { KubeObject } from '../../model/object.js';
import { type Condition, describeCondition } from '../../workloads/conditions.js';
import { containersIn } from '../../workloads/pods.js';
import { mainContainerOf, type TaskEnding } from '../../workloads/task-ending.js';
import type { Pod } from '../../workloads/types.js';
import type { HealthContext } from '../context.js';
import { type Cause, failed, type Outcome, ready, type Waiting, waiting } from '../health.js';
import { exitCause } from './causes.js';
import { rejectionOf } from './rejection.js';

export const COMPLETED = ready('completed', { exitCode: 0 });

const PAST_DEADLINE: Cause = {
  reason: 'DeadlineExceeded',
  message: 'it ran past its activeDeadlineSeconds',
  hint: 'Raise the deadline if it needs more time.',
};

/** The verdict for a task's ending. `pods` are a Job's own, newest first. */
export function endingHealth(ending: TaskEnding, pods: Pod[] = []): Outcome {
  switch (ending.by) {
    case 'completion':
      return COMPLETED;
    case 'record':
      return ending.state === 'succeeded'
        ? ready('its main container completed', { exitCode: 0 })
        : failed({
            reason: 'ContainerFailed',
            message: 'its main container failed',
            hint: 'Deploy again to rerun it.',
          });
    case 'main-container':
      return ending.state === 'succeeded'
        ? ready(`container ${ending.container.name} completed`, { exitCode: 0 })
        : failed(exitCause(ending.container, ending.exit, 'ContainerFailed'));
    case 'deletion':
      return failed({ reason: 'Deleted', message: 'it is being deleted' });
    case 'deadline':
      return failed(PAST_DEADLINE);
    case 'eviction':
      return failed({ reason: 'Evicted', message: `its node stopped it: ${ending.message}`, hint: 'Deploy again.' });
    case 'pod-failure':
      return failed(podFailure(ending.pod));
    case 'job-failure':
      return failed(jobFailure(ending.failure, pods));
  }
}

/** The container that decides the task's result, if one is named. */
export function mainContainerFor(live: KubeObject, context: HealthContext): string | undefined {
  return context.directives.mainContainer ?? mainContainerOf(live);
}

function podFailure(pod: Pod): Cause {
  const rejection = rejectionOf(pod);
  if (rejection) return rejection;
  // A native sidecar is killed when the pod ends, so its exit code is not a failure.
  const container = containersIn(pod).find(({ role, exit }) => role !== 'sidecar' && exit?.code);
  if (container?.exit) return exitCause(container, container.exit, 'ContainerFailed');
  return { reason: 'PodFailed', message: pod.status?.message ?? 'the pod failed' };
}

function jobFailure(failure: Condition, newestFirst: Pod[]): Cause {
  if (failure.reason === 'DeadlineExceeded') return PAST_DEADLINE;
  const reason = failure.reason === 'BackoffLimitExceeded' ? failure.reason : 'JobFailed';
  const crash = (newestFirst[0] && rejectionOf(newestFirst[0])) ?? lastCrash(newestFirst);
  if (!crash) return { reason, message: describeCondition(failure), hint: 'Fix the cause, then deploy again.' };
  const ending = reason === 'JobFailed' ? failure.message : 'the Job has no retries left';
  return { ...crash, reason, message: `${crash.message}; ${ending}` };
}

export function lastCrash(newestFirst: Pod[]): Cause | undefined {
  for (const container of newestFirst.flatMap(containersIn)) {
    // A Job that gives up kills the current attempt, so that attempt's exit code means nothing.
    const exit = container.previousExit ?? container.exit;
    if (container.role !== 'sidecar' && exit?.code) return exitCause(container, exit, 'ContainerFailed');
  }
  return undefined;
}

/** Reports a pod in which some containers have exited while others, perhaps sidecars, keep running. */
export function stillRunning(pod: Pod, context: HealthContext): Waiting | undefined {
  if (context.directives.mainContainer) return undefined;
  const containers = containersIn(pod).filter(({ role }) => role === 'app');
  const ended = containers.filter(({ exit, isRestarted }) => exit && !isRestarted);
  const running = containers.filter(({ runningSince }) => runningSince).map(({ name }) => name);
  const first = ended.find(({ exit }) => exit?.code) ?? ended[0];
  if (!first?.exit || running.length === 0) return undefined;

  const cause = exitCause(first, first.exit, 'ContainerFailed');
  const message = `${cause.message}, but ${running.join(' and ')} still ${running.length > 1 ? 'run' : 'runs'}`;
  const hint = `If a sidecar never exits, add the annotation davit/main-container: ${first.name}`;
  const troubles = first.exit.code === 0 ? [] : [{ ...cause, message, hint }];
  return waiting(message, { reason: 'ContainerStillRunning', hint, troubles });
}
