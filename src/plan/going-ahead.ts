// Lets the stages after a task begin as soon as its success is certain, and puts its confirmation after them.
import { digString } from '../model/json.js';
import { groupKind, type KubeObject, type ObjectRef, refKey } from '../model/object.js';
import { podSpecOf } from '../workloads/pod-spec.js';
import { runsToCompletion } from '../workloads/tasks.js';
import type { Change, Stage } from './plan.js';

export function withGoingAhead(stages: readonly Stage[], changes: readonly Change[]): Stage[] {
  const tasks = new Map(changes.filter(({ task }) => task).map((change) => [refKey(change.ref), change]));
  const tasksOf = (stage: Stage) =>
    stage.type === 'wait' ? stage.resources.flatMap((ref) => tasks.get(refKey(ref)) ?? []) : [];
  const isTask = (ref: ObjectRef) => tasks.has(refKey(ref));
  const deletesOnlyTasks = (stage: Stage) =>
    stage.type === 'delete-hooks' && stage.hooks.every(({ ref, runsAgain }) => isTask(ref) && !runsAgain);

  const result: Stage[] = [];
  const rest = [...stages];
  for (let stage = rest.shift(); stage; stage = rest.shift()) {
    const awaited = tasksOf(stage);
    if (stage.type !== 'wait' || awaited.length === 0) {
      result.push(stage);
      continue;
    }
    const end = rest.findIndex((next) => !deletesOnlyTasks(next) && !mayOverlap(next, awaited));
    const following = rest.slice(0, end < 0 ? rest.length : end);
    const overlapping = following.filter((next) => !deletesOnlyTasks(next));
    const phase = overlapping.at(-1)?.phase;
    // With nothing to write meanwhile, the task's own result comes just as soon.
    if (!phase || !overlapping.some(({ type }) => type === 'apply')) {
      result.push(stage);
      continue;
    }
    rest.splice(0, following.length);
    const postponed = following.flatMap((next) => (next.type === 'delete-hooks' ? { ...next, phase } : []));
    result.push({ ...stage, goesAhead: true }, ...overlapping, { type: 'confirm-tasks', phase }, ...postponed);
  }
  return result;
}

/** Whether a stage may run while the cluster has yet to record the success of these tasks. */
function mayOverlap(stage: Stage, tasks: readonly Change[]): boolean {
  if (stage.phase === 'prune') return false;
  if (stage.type === 'apply') {
    const writes = stage.changes.filter(({ action }) => action !== 'keep');
    // Hooks keep Helm's order, in which each follows the recorded success of the one before.
    return !writes.some(({ object, directives }) => directives.hook || (object && collides(object, tasks)));
  }
  return stage.type === 'wait' || stage.type === 'await-backends' || stage.type === 'await-kinds';
}

/**
 * Until its phase is reported, a task's pod can be evicted and run again, so no other task may start. It also keeps its
 * share of a quota, for which nothing retries a bare Pod, and of its node, for which another priority may preempt it.
 */
function collides(object: KubeObject, tasks: readonly Change[]): boolean {
  if (runsToCompletion(object) || groupKind(object) === 'Pod') return true;
  const priorityOf = (owner: KubeObject | undefined) => owner && digString(podSpecOf(owner), 'priorityClassName');
  return podSpecOf(object) !== undefined && tasks.some((task) => priorityOf(task.object) !== priorityOf(object));
}
