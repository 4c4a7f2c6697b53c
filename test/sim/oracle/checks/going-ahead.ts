// A deploy may go on before the cluster has recorded a task's success.
import { holds, lifeOf, outcomeOf } from '../objects.js';
import { changesBy, delayOf, deploys, keyOfRef, phaseTime, succeeded } from '../runs.js';
import { attemptsOf, hasSucceeded, isRunning, isTask } from '../tasks.js';

/** How long it takes from the last look at a task to its verdict. */
const LOOK_MS = 100;
/** How long a change may take to reach davit. */
const WATCH_MS = 1000;

/** When the cluster first showed a task's success. */
function recordedAt(history, task): number {
  const isRecorded = ({ object }) =>
    holds(object, 'Complete') || object.status.phase === 'Succeeded' || outcomeOf(object) === 'succeeded';
  return lifeOf(history, task).find(isRecorded)?.at ?? Infinity;
}

/** The tasks of a run that it called ready before that. */
function earlyPasses(history, run) {
  const created = changesBy(history, run).filter(({ type, object }) => type === 'added' && isTask(object));
  return run.events.flatMap(({ type, verdict, resource, at }) => {
    if (type !== 'verdict' || verdict !== 'ready') return [];
    const { key, object: task } = created.findLast((it) => it.key === keyOfRef(resource) && it.at < at) ?? {};
    // A main container decides by itself.
    if (!task || task.metadata.annotations?.['davit/main-container']) return [];
    return recordedAt(history, task) > at ? { key, task, at } : [];
  });
}

/** By then its work is done, and only something that happens later can make it fail or run again. */
export function* prematurePass({ history, count }, run) {
  for (const { key, task, at } of earlyPasses(history, run)) {
    count('task passed before its success was recorded');
    if (!hasSucceeded(history, task, at) || isRunning(history, task, at)) yield `${key} passed with work left to do`;
    const runsAgain = attemptsOf(history, task).some(({ startedAt }) => startedAt > at);
    const isOverturned = lifeOf(history, task).some(
      ({ type, object }) => type === 'deleted' || holds(object, 'Failed') || object.status.phase === 'Failed',
    );
    if (!runsAgain && !(isOverturned && recordedAt(history, task) === Infinity)) continue;
    count(runsAgain ? 'task ran again after it had passed' : 'task failed after it had passed');
    const isHitLater = history.actions.some(
      (action) => action.object.metadata.uid === task.metadata.uid && action.at >= at - LOOK_MS - delayOf(run),
    );
    if (!isHitLater) yield `${key} passed, although it was already bound to ${runsAgain ? 'run again' : 'fail'}`;
  }
}

/** Nothing that rests on its success comes before the record of it. */
export function* unconfirmedTask({ history }, run) {
  if (!deploys(run)) return;
  for (const { key, task, at } of earlyPasses(history, run)) {
    const until = recordedAt(history, task);
    const meanwhile = changesBy(history, run).filter((change) => change.at >= at && change.at < until);
    const next = meanwhile.find(({ type, object }) => type === 'added' && isTask(object));
    const isOverturned = run.events.some(
      (it) => it.type === 'verdict' && keyOfRef(it.resource) === key && it.at >= at && it.verdict !== 'ready',
    );
    if (next) yield `it started ${next.key} before the success of ${key} was recorded`;
    if (!isOverturned && meanwhile.some((change) => change.key === key))
      yield `it deleted ${key} before its success was recorded`;
    const failedAt = lifeOf(history, task).find(({ object }) => holds(object, 'Failed'))?.at ?? Infinity;
    const appliedAt = phaseTime(run, 'apply');
    if (appliedAt > Math.max(at, failedAt) + WATCH_MS + delayOf(run))
      yield `it began to apply long after ${key} had failed`;
    if (phaseTime(run, 'prune') < until) yield `it pruned before the success of ${key} was recorded`;
    if (succeeded(run) && run.endedAt < until) yield `it succeeded before the success of ${key} was recorded`;
  }
}
