import { DEFAULT_MANAGER } from '../apply/merge/managers.js';
import { hasForeignChange, undoPatch } from '../apply/merge/undo.js';
import { describeRef, groupKind, type KubeObject, type ObjectRef, refKey } from '../model/object.js';
import { listSome } from '../model/text.js';
import type { Undo, Written } from '../model/write.js';
import { isConfig } from '../workloads/config-values.js';
import { dependenciesOf, podSpecOf } from '../workloads/pod-spec.js';
import { liveOf, startsTask } from './change.js';
import type { Change, Notice, Plan, Stage } from './plan.js';
import type { Lookup } from './snapshot.js';

const WORKLOADS = ['Deployment.apps', 'StatefulSet.apps', 'DaemonSet.apps', 'ReplicaSet.apps', 'CronJob.batch'];

export const NO_UNDOING_MIGRATIONS = 'A rollback does not undo migrations.';

/** A change that has been made, with the object that the server returned. */
export interface ApplyResult extends Written {
  change: Change;
}

/** A write to an object that existed before it. */
interface Update {
  change: Change;
  before: KubeObject;
  after: KubeObject;
}

export function canRollBack(object: KubeObject): boolean {
  return isConfig(object) || WORKLOADS.includes(groupKind(object));
}

/**
 * Whether a rollback could only do harm: a postdeploy task may have made the old version unfit to run, and what failed
 * is a workload whose manifest and configuration this deploy did not change.
 */
export function isPastRollback(applied: readonly ApplyResult[], failed: readonly (ObjectRef | undefined)[]): boolean {
  const updates = updatesIn(applied).filter(({ after }) => isConfig(after));
  const isUntouched = (ref: ObjectRef | undefined) => {
    const { change, action, object } = applied.find(({ change }) => ref && refKey(change.ref) === refKey(ref)) ?? {};
    return object && action === 'unchanged' && !change?.task && !updates.some((update) => uses(object, update));
  };
  const hasRunTask = applied.some(({ change }) => startsTask(change) && change.directives.phase === 'postdeploy');
  return hasRunTask && failed.length > 0 && failed.every(isUntouched);
}

export function updatesIn(applied: readonly ApplyResult[]): Update[] {
  return applied.flatMap(({ change, action, object: after }) => {
    const before = liveOf(change);
    return before && action !== 'unchanged' && !change.task ? { change, before, after } : [];
  });
}

/** The changes whose own writes a rollback can undo. */
export function undoableIn(applied: readonly ApplyResult[]): Change[] {
  return updatesIn(applied).flatMap(({ change, after }) => (canRollBack(after) ? change : []));
}

/**
 * The plan that restores the configuration and then the workloads that a failed deploy changed. It deletes nothing.
 * `lookups` has those objects as they are now, by `refKey`.
 */
export function planRollback(
  applied: readonly ApplyResult[],
  lookups: Record<string, Lookup>,
  fieldManager = DEFAULT_MANAGER,
): Plan {
  const updates = updatesIn(applied);
  const notices = scopeNotices(applied, updates);
  const warn = ({ change }: Update, cause: string) =>
    notices.push({ level: 'warning', resource: change.ref, message: `${cause}, so it was not rolled back` });

  const undos = updates
    .filter(({ after }) => canRollBack(after))
    .map((update) => {
      const { change, before, after } = update;
      const lookup = lookups[refKey(change.ref)];
      const live = lookup?.state === 'found' ? lookup.object : after;
      const patch = hasForeignChange(before, after, fieldManager) ? undefined : undoPatch(before, after, live);
      if (!patch) warn(update, 'someone else changed it during this deploy');
      return { ...update, live, patch };
    });
  const workloads = undos.filter(({ after, patch }) => patch && WORKLOADS.includes(groupKind(after)));
  const configuration = undos.filter((undo) => {
    if (!undo.patch || !isConfig(undo.after)) return false;
    const superseded = undos.find(({ live, patch }) => !patch && uses(live, undo));
    if (!superseded || workloads.some(({ before }) => uses(before, undo))) return true;
    warn(undo, `${describeRef(superseded.change.ref)} stays on the new version and uses it`);
    return false;
  });

  const groups = [configuration.map(undoChange), workloads.map(undoChange)];
  const stages = groups
    .filter((changes) => changes.length > 0)
    .flatMap((changes): Stage[] => [
      { type: 'apply', phase: 'rollback', changes, failuresAsErrors: true },
      { type: 'wait', phase: 'rollback', resources: changes.map(({ ref }) => ref) },
    ]);
  return { changes: groups.flat(), stages, problems: [], notices };
}

function uses(workload: KubeObject, { change: { ref } }: Update): boolean {
  const isIt = ({ kind, name }: { kind: string; name: string }) => kind === ref.kind && name === ref.name;
  return workload.metadata.namespace === ref.namespace && dependenciesOf(podSpecOf(workload)).some(isIt);
}

function undoChange({ change: { ref, type, directives }, before, after }: Update): Change {
  const write: Undo = { method: 'undo', type, before, after };
  return { ref, type, action: 'update', reason: 'Rollback', write, directives, task: false, judgedIn: 'rollback' };
}

/** Says what a rollback does not cover. */
function scopeNotices(applied: readonly ApplyResult[], updates: readonly Update[]): Notice[] {
  const notices: Notice[] = [];
  if (applied.some(({ change }) => startsTask(change))) {
    notices.push({ level: 'warning', message: NO_UNDOING_MIGRATIONS });
  }
  const left = updates.filter(({ after }) => !canRollBack(after));
  if (left.length > 0) {
    const names = listSome(left.map(({ change }) => describeRef(change.ref)));
    const message = `Changed, and not rolled back: ${names}. To restore everything, use "davit rollback" or deploy the earlier release.`;
    notices.push({ level: 'warning', message });
  }
  if (left.length === updates.length) {
    const message = 'There is nothing to roll back: this deploy changed no existing workload, ConfigMap or Secret.';
    notices.push({ level: 'info', message });
  }
  return notices;
}
