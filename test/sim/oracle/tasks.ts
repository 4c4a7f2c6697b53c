// Facts about the Pods and Jobs that deploys ran.
import { type History, keyOf } from './history.js';
import { hasStopped, holds, isLeaving, lifeOf, outcomeOf, podSpecOf } from './objects.js';

export const isTask = ({ kind, metadata }) =>
  kind === 'Job' || (kind === 'Pod' && !metadata.ownerReferences && !metadata.name?.startsWith('shell-'));

/** Each task's creation: the change, with its `actor` and `object`. */
export const taskCreations = ({ changes }: History) =>
  changes.filter(({ type, object }) => type === 'added' && isTask(object));

export const behaviourOf = (task) =>
  JSON.parse(podSpecOf(task).containers[0].env.find(({ name }) => name === 'SIM').value);

/** The runs of a task's main container. */
export function attemptsOf({ containers }: History, { metadata: { uid } }) {
  return containers.filter(
    ({ name, pod: { metadata } }) => name === 'main' && [metadata.uid, metadata.ownerReferences?.[0].uid].includes(uid),
  );
}

/** How often a task's work was done by a time. A container that SIGTERM cut short has not done it, whatever its code. */
export function completionsOf(history: History, task, time: number): number {
  const { runMs } = behaviourOf(task);
  return attemptsOf(history, task).filter(
    ({ startedAt, stoppedAt, exitCode }) => exitCode === 0 && stoppedAt <= time && stoppedAt - startedAt >= runMs,
  ).length;
}

export function hasSucceeded(history: History, task, time: number): boolean {
  const { successPolicy, completions = 1 } = task.spec;
  return completionsOf(history, task, time) >= (successPolicy?.rules[0].succeededCount ?? completions);
}

export function isRunning(history: History, task, time: number): boolean {
  return attemptsOf(history, task).some(({ startedAt, stoppedAt }) => startedAt <= time && time < stoppedAt);
}

/** Whether nothing more will come of this version of a task. */
export function hasEnded(history: History, task, time: number): boolean {
  if (isRunning(history, task, time)) return false;
  if (hasStopped(task) || holds(task, 'Complete') || holds(task, 'Failed') || outcomeOf(task)) return true;
  const couldNotStart = task.status?.containerStatuses?.[0].state.terminated?.reason === 'StartError';
  const hasFailed =
    couldNotStart || attemptsOf(history, task).some(({ exitCode, stoppedAt }) => exitCode !== 0 && stoppedAt <= time);
  return hasSucceeded(history, task, time) || (hasFailed && podSpecOf(task).restartPolicy === 'Never');
}

export const isSuspended = (task) => task?.spec.suspend === true && !outcomeOf(task);

/** Whether the cluster shows that a task has ended, which is a moment after it has. */
export const looksEnded = (task) =>
  Boolean(hasStopped(task) || holds(task, 'Complete') || holds(task, 'Failed') || outcomeOf(task));

/** The tasks of other runs that did not yet look ended at a time. */
export function unfinishedAt(history: History, time: number, runName: string) {
  return history
    .allAt(time)
    .filter((it) => isTask(it) && (!looksEnded(it) || isLeaving(it)) && lifeOf(history, it)[0].actor !== runName);
}

export const describeTask = (history: History, task) => `${keyOf(task)} of ${lifeOf(history, task)[0].actor}`;
