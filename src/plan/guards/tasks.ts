// Whether a Pod, Job or Workflow that has not ended may be deleted.
import { readLastApplied } from '../../apply/merge/last-applied.js';
import { dig } from '../../model/json.js';
import { describeRef, groupKind, type KubeObject, refOf } from '../../model/object.js';
import type { DeletePermit } from '../../model/permit.js';
import type { ResourceType } from '../../model/resource-type.js';
import { hasFinished, isJob } from '../../workloads/task-ending.js';
import { hasEnded, hasSucceededInPart, neverStarted, runsToCompletion, taskStateOf } from '../../workloads/tasks.js';
import type { Job } from '../../workloads/types.js';
import type { LiveObject, Skip } from '../plan.js';
import { issuePermit } from './permit.js';

/** Pruning skips a task until it has ended, unless it never started. */
export function runningTaskGuard(object: KubeObject, pods: readonly KubeObject[]): Skip | undefined {
  const isMetadataOnly = object.spec === undefined && (groupKind(object) === 'Pod' || runsToCompletion(object));
  if (isMetadataOnly)
    return { guard: 'RunningTask', message: 'it may still be running, and its status could not be read' };
  if (!runsToCompletion(object) || hasEnded(taskStateOf(object, pods)) || neverStarted(object, pods)) return undefined;
  return { guard: 'RunningTask', message: 'it has not ended yet' };
}

/** For a run that this deploy started and saw succeed, whose name its second run needs. */
export function finishedRunGuard(type: ResourceType, run: KubeObject): DeletePermit | undefined {
  return runsToCompletion(run) ? issuePermit(type, run) : undefined;
}

export interface EarlierTask extends LiveObject {
  /** This set started it, or declares its name. Any other task is never deleted. */
  isOurs: boolean;
  /** This deploy needs its name, or starts a task that could overlap with it. */
  isInTheWay: boolean;
  /** Under `--no-tasks`, it is waited for, but never deleted. */
  isSpared?: boolean;
}

export type TaskDecision =
  | { action: 'ended' | 'wait' }
  | { action: 'delete'; permit: DeletePermit }
  | { action: 'ignore' | 'block'; message: string };

/**
 * What a deploy does about an earlier deploy's task. It is deleted only if that loses nothing: no container is running,
 * no attempt has succeeded, and nobody has suspended it. `hasFailed` says that waiting for it gave a bad verdict.
 */
export function unfinishedTaskGuard(
  { type, object, isOurs, isInTheWay, isSpared }: EarlierTask,
  pods: readonly KubeObject[],
  { hasFailed }: { hasFailed: boolean },
): TaskDecision {
  const state = taskStateOf(object, pods);
  if (hasEnded(state)) return { action: 'ended' };
  // A Job whose controller has decided its result ends by itself, as soon as its pods have stopped.
  if (state === 'running' || (isJob(object) && hasFinished(object))) return { action: 'wait' };
  if (state === 'pending' && !hasFailed) return { action: 'wait' };

  const orDelete = `or delete it: ${deleteCommand(object)}`;
  if (dig(object, 'spec', 'suspend') === true && !(isOurs && isInTheWay && hasAlwaysBeenSuspended(object))) {
    const cause = 'an earlier deploy left it unfinished, and it is suspended';
    return isInTheWay || state !== 'stuck'
      ? { action: 'block', message: `${cause}. Resume it and deploy again, ${orDelete}` }
      : { action: 'ignore', message: `${cause}, so this deploy leaves it alone` };
  }
  if (isSpared) {
    const cause = 'an earlier deploy left it unfinished, it cannot go on, and --no-tasks leaves it alone';
    return { action: state === 'stuck' ? 'ignore' : 'block', message: `${cause}. Fix it, ${orDelete}` };
  }
  if (isOurs && !hasSucceededInPart(object, pods)) {
    // It may start at any moment, so the decision holds only for this version, and a Job's pods have to go first.
    const { resourceVersion } = object.metadata;
    const propagation = isJob(object) ? 'Foreground' : undefined;
    return { action: 'delete', permit: issuePermit(type, object, { resourceVersion, propagation }) };
  }
  if (neverStarted(object, pods)) {
    const cause = 'a deploy with another --selector or --inventory left it, and it cannot start';
    return {
      action: 'ignore',
      message: `${cause}. Delete it, or it may yet run beside this deploy's task: ${deleteCommand(object)}`,
    };
  }
  if (!hasFailed) return { action: 'wait' };
  const cause = isOurs ? 'it has done part of its work' : 'it was started with another --selector or --inventory';
  return {
    action: 'block',
    message: `an earlier deploy left it unfinished, and it cannot go on. davit does not delete it, because ${cause}. Fix it and deploy again, ${orDelete}`,
  };
}

/** Whether a Job was created suspended, as one that is triggered by hand or by a queue is, and has not run since. */
function hasAlwaysBeenSuspended(job: Job): boolean {
  const { startTime, succeeded, failed } = job.status ?? {};
  const wasCreatedSo = job.metadata.generation === 1 || dig(readLastApplied(job), 'spec', 'suspend') === true;
  return wasCreatedSo && !startTime && !succeeded && !failed;
}

export function deleteCommand(object: KubeObject): string {
  const ref = refOf(object);
  return `kubectl --namespace ${ref.namespace} delete ${describeRef(ref).toLowerCase()}`;
}
