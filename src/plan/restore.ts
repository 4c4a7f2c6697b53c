// `--rollback-on-failure`, when the release before the failed one was itself broken.
import { without } from '../apply/merge/values.js';
import { dig, jsonEqual } from '../model/json.js';
import { describeRef, type KubeObject, type ObjectRef, refKey, refOf } from '../model/object.js';
import type { Resource } from '../model/resource.js';
import { listSome } from '../model/text.js';
import { isObserved } from '../workloads/conditions.js';
import { podSpecOf } from '../workloads/pod-spec.js';
import { desiredReplicas, isRollingKind, keepsOldPods, podCountsOf } from '../workloads/rollout.js';
import { type ChangeContext, liveOf, planChange, startsTask } from './change.js';
import type { Change, Notice, Plan, Stage } from './plan.js';
import { type ApplyResult, NO_UNDOING_MIGRATIONS, undoableIn } from './rollback.js';

/** Whether every workload of the set had finished its rollout when the plan was made. */
export function wasHealthy({ changes }: Plan): boolean {
  return workloadsBefore(changes).every(isRolledOut);
}

/** Whether a workload of the set was not as this release has it, so that something newer was running. */
export function wasRunningOther({ changes }: Plan, release: readonly Resource[], context: ChangeContext): boolean {
  const declared = new Map(release.map((resource) => [refKey(resource.ref), resource]));
  return changes.some((change) => {
    const [live, resource] = [liveOf(change), declared.get(refKey(change.ref))];
    return live && isRollingKind(live) && (!resource || planChange(resource, live, context).action !== 'keep');
  });
}

function workloadsBefore(changes: readonly Change[]): KubeObject[] {
  return changes.flatMap((change) => liveOf(change) ?? []).filter(isRollingKind);
}

function isRolledOut(workload: KubeObject): boolean {
  const { all, updated, ready } = podCountsOf(workload);
  const desired = Number(dig(workload, 'status', 'desiredNumberScheduled') ?? desiredReplicas(workload));
  // One pod that is starting, or on a lost node, does not make a release broken.
  return isObserved(workload) && (updated >= all || keepsOldPods(workload)) && (ready > 0 || desired === 0);
}

export interface FailedDeploy {
  failed: Plan;
  applied: readonly ApplyResult[];
  /** What it wrote and someone else has changed since. */
  superseded: readonly ObjectRef[];
}

/** Turns the plan that deploys a stored release into a rollback. It deletes nothing, and overwrites no hotfix. */
export function planRestore(deploy: Plan, { failed, applied, superseded }: FailedDeploy) {
  const seen = new Map(failed.changes.map((change) => [refKey(change.ref), liveOf(change)]));
  for (const { change, object } of applied) seen.set(refKey(change.ref), object);
  const undoable = new Set(undoableIn(applied).map(({ ref }) => refKey(ref)));
  // Of what had left the set, the plan may have seen only the metadata.
  const prunes = failed.stages.flatMap((stage) => (stage.type === 'prune' ? stage.prunes : []));
  const versions = new Map(prunes.map(({ object }) => [refKey(refOf(object)), versionOf(object)]));
  function isSuperseded(change: Change): boolean {
    const key = refKey(change.ref);
    if (undoable.has(key)) return superseded.some((ref) => refKey(ref) === key);
    const [before, now] = [seen.get(key), liveOf(change)];
    const version = versions.get(key);
    if (version !== undefined && now) return version !== versionOf(now);
    return before !== undefined && now !== undefined && !jsonEqual(contentOf(before), contentOf(now));
  }
  const due = deploy.changes.filter(({ action }) => action !== 'keep');
  const changes = due.filter((change) => !isSuperseded(change));
  const keys = new Set(changes.map(({ ref }) => refKey(ref)));
  const isDue = (ref: ObjectRef) => keys.has(refKey(ref));

  const phase = 'rollback';
  const stages = deploy.stages.flatMap((stage): Stage[] => {
    if (stage.type === 'record') return stage.add.length > 0 ? [{ ...stage, phase }] : [];
    if (stage.type === 'wait') return [{ type: 'wait', phase, resources: stage.resources.filter(isDue) }];
    if (stage.type !== 'apply') return stage.type === 'await-backends' ? [{ ...stage, phase }] : [];
    return [{ ...stage, phase, changes: stage.changes.filter(({ ref }) => isDue(ref)), failuresAsErrors: true }];
  });

  const leftAlone = due.filter(({ ref }) => !isDue(ref));
  const stored = new Set(deploy.changes.map(({ ref }) => refKey(ref)));
  const added = applied.filter(({ change }) => !change.task && !stored.has(refKey(change.ref)));
  const names = listSome(added.map(({ change }) => describeRef(change.ref)));
  const warnings = [
    ...(applied.some(({ change }) => startsTask(change)) ? [{ message: NO_UNDOING_MIGRATIONS }] : []),
    ...leftAlone.map(({ ref }) => ({
      resource: ref,
      message: 'someone else changed it during this deploy, so it was not rolled back',
    })),
    ...(added.length > 0
      ? [{ message: `That release does not restore these, so they stay as they are: ${names}.` }]
      : []),
  ];
  const notices = warnings.map((warning): Notice => ({ level: 'warning', ...warning }));
  const plan: Plan = { changes, stages: changes.length > 0 ? stages : [], problems: [], notices };
  return { plan, isWhole: leftAlone.length === 0 };
}

function versionOf({ metadata }: KubeObject) {
  return metadata.generation ?? metadata.resourceVersion;
}

/** Scaling or restarting a workload is no hotfix. */
function contentOf(object: KubeObject) {
  return podSpecOf(object) ?? without(object, 'metadata', 'status');
}
