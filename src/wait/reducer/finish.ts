// The last steps of a wait. A Job and its pods come through separate watches, and a Job may delete itself, so its
// outcome is checked once more.

import { evaluate } from '../../health/evaluate.js';
import { hasPassed } from '../../health/health.js';
import type { KubeObject } from '../../model/object.js';
import { isTerminal, phaseOf } from '../../workloads/pods.js';
import { deletesItself, hasFinished, isJob } from '../../workloads/task-ending.js';
import type { Job, Pod } from '../../workloads/types.js';
import { currentPods } from './assess.js';
import type { ClusterView, Input, Provisional, Transition, WaitSpec, WaitState } from './types.js';

export function finish(spec: WaitSpec, state: WaitState, result: Provisional, view: ClusterView): Transition {
  const { object } = spec.target;
  // With a short ttlSecondsAfterFinished, a Job can finish and be gone before it is first observed.
  if (result.live || result.outcome.reason !== 'Deleted' || !deletesItself(object))
    return listPods(spec, state, result, view);
  if (hasFinished(object)) return listPods(spec, state, judgeAgain(spec, result, object, view), view);
  return postpone(state, result, 'read-last-version');
}

/** Handles an input while the wait is `finishing`. */
export function resumeFinishing(spec: WaitSpec, state: WaitState, input: Input, view: ClusterView): Transition {
  const { result } = state;
  if (result && input.type === 'last-version') {
    const last = input.object && hasFinished(input.object) ? input.object : undefined;
    return listPods(spec, state, judgeAgain(spec, result, last, view), view);
  }
  if (result && input.type === 'pods-listed')
    return end(spec, state, judgeAgain(spec, result, result.live, view), view);
  return { state, effects: [] };
}

/** A Job's status can arrive before that of its last pod, which has the log and the exit code. */
function listPods(spec: WaitSpec, state: WaitState, result: Provisional, view: ClusterView): Transition {
  const { object, task } = spec.target;
  if (!isJob(object)) return end(spec, state, result, view);
  const needsPods =
    result.outcome.state === 'failed' ||
    (task && hasPassed(result.outcome) && !areAllOf(result.live, currentPods(spec, result.live, view)));
  return needsPods ? postpone(state, result, 'list-pods') : end(spec, state, result, view);
}

/** Whether these are the last versions of all the pods that a complete Job has counted. */
function areAllOf(job: Job | undefined, pods: Pod[]): boolean {
  const { succeeded, failed = 0 } = job?.status ?? {};
  const successes = pods.filter((pod) => phaseOf(pod) === 'Succeeded').length;
  return pods.every(isTerminal) && successes === succeeded && pods.length === succeeded + failed;
}

function judgeAgain(spec: WaitSpec, result: Provisional, live: KubeObject | undefined, view: ClusterView): Provisional {
  if (!live || result.outcome.state !== 'failed') return result;
  const outcome = evaluate((context) => spec.rule(live, context), spec, view).result;
  return outcome.state === 'waiting' ? result : { outcome, live };
}

function postpone(state: WaitState, result: Provisional, request: 'read-last-version' | 'list-pods'): Transition {
  return { state: { ...state, mode: 'finishing', result }, effects: [{ type: request }] };
}

function end(spec: WaitSpec, state: WaitState, result: Provisional, view: ClusterView): Transition {
  const pods = currentPods(spec, result.live, view);
  return { state: { ...state, mode: 'ended' }, effects: [{ type: 'finish', result: { ...result, pods } }] };
}
