// The second of the two pure planning steps. changes.ts is the first.
import type { Problem } from '../model/errors.js';
import { groupKind, refKey } from '../model/object.js';
import { candidateNotices, pruneCandidates } from './candidates.js';
import type { ResourceChange } from './change.js';
import type { PlannedChanges } from './changes.js';
import { missingConfigNotices } from './config/missing.js';
import { indexDependents } from './dependents.js';
import { afterRollout, deletedObjects, pendingDeletions, projectedObject } from './end-state.js';
import { massPruneProblem } from './guards/mass-prune.js';
import { guardPrunes } from './guards/prune.js';
import { recreateGuard } from './guards/recreate.js';
import type { Inventory } from './inventory.js';
import type { PlanOptions } from './options.js';
import type { GuardOptions, Plan, Prune } from './plan.js';
import { changeProblems, locateIn } from './problems.js';
import { planReplicaHandover } from './replicas.js';
import { type ClusterSnapshot, type DryRunResult, foundIn, type Permission } from './snapshot.js';
import { deployStages } from './stages.js';
import type { UnfinishedTask } from './unfinished-tasks.js';
import { changeWarnings, pruneWarnings } from './warnings.js';

/** Everything that a deploy will do. `deploy` runs it, and `diff` prints it. */
export interface DeployPlan extends Plan {
  readonly changes: readonly ResourceChange[];
  readonly prunes: readonly Prune[];
  readonly inventory?: Inventory;
  /** If there are any, the deploy waits for them and then plans again. */
  readonly unfinishedTasks: readonly UnfinishedTask[];
  readonly missingPermissions: readonly Permission[];
}

export function buildPlan(planned: PlannedChanges, snapshot: ClusterSnapshot, options: PlanOptions): DeployPlan {
  const { inventory, owned, related, dryRuns } = snapshot;
  const { homeNamespace, protectedNamespaces, pruneData, scope } = options;
  const guards: GuardOptions = {
    homeNamespace,
    protectedNamespaces,
    pruneData,
    selector: scope.selector,
    inventoryId: inventory?.id,
  };
  const locate = locateIn(planned.resources);
  const missingPermissions = [...planned.missingPermissions, ...snapshot.denied];
  const problems = [...planned.problems];

  const jobPods = foundIn(snapshot.jobPods).map(({ object }) => object);
  const context = { ...guards, changes: planned.changes, related, jobPods };
  const dependents = indexDependents([...related.objects, ...planned.changes.flatMap(({ write }) => write.live ?? [])]);
  const checked = planned.changes.map((draft): ResourceChange => {
    const dryRun = dryRuns[refKey(draft.ref)];
    const change = withDryRun(draft, dryRun);
    const { live } = change.write;
    const guarded = live && change.action === 'recreate' ? recreateGuard(change, live, context, dependents) : undefined;
    const messages = [...changeProblems(change, inventory, options), ...(guarded?.objections ?? [])];
    problems.push(...messages.map((message) => locate(change.ref, message)));
    problems.push(...dryRunProblems(change, dryRun, missingPermissions));
    return guarded?.permit ? { ...change, write: { ...change.write, permit: guarded.permit } } : change;
  });

  const objects = checked.map((change) => projectedObject(change, dryRuns[refKey(change.ref)]));
  const prunesAfterRollout = options.verifyResult && !options.pruneEarly;
  const users = prunesAfterRollout ? afterRollout(related, checked, objects) : [...related.objects, ...objects];
  const prunes = guardPrunes(pruneCandidates(planned, owned, options), context, users);
  const massPrune = massPruneProblem(prunes, {
    changes: checked,
    inventoryId: inventory?.id,
    blank: options.blankInputs,
  });
  if (massPrune && !options.allowMassPrune) problems.push(massPrune);

  const { changes, rescales } = planReplicaHandover(checked, prunes, snapshot.autoscalers);
  const absent = owned.recorded.flatMap(({ ref, lookup }) => (lookup.state === 'absent' ? ref : []));
  const evidence = { ...options, dryRuns };
  const warnings = [...changeWarnings(changes, evidence, locate), ...pruneWarnings(changes, prunes, options)];
  return {
    changes,
    prunes,
    stages: deployStages({ changes, rescales, prunes, guards, inventory, absent }, options),
    endState: { objects, pendingDeletion: pendingDeletions(deletedObjects(changes, prunes), related) },
    rollbackOnFailure: options.rollbackOnFailure,
    inventory,
    unfinishedTasks: planned.unfinishedTasks,
    missingPermissions,
    problems,
    notices: [
      ...planned.notices,
      ...candidateNotices(planned, owned, options),
      ...missingConfigNotices(planned, snapshot.absentConfig, dryRuns),
      ...warnings.map((warning) => ({ level: 'warning' as const, ...warning })),
    ],
  };
}

function withDryRun(change: ResourceChange, dryRun: DryRunResult | undefined): ResourceChange {
  if (dryRun?.state === 'deferred') return { ...change, deferred: dryRun.reason };
  const isNoOp = dryRun?.state === 'accepted' && dryRun.written.action === 'unchanged' && change.action === 'update';
  if (!isNoOp) return change;
  return { ...change, action: 'keep', reason: change.reason === 'Differs' ? 'Unchanged' : change.reason };
}

function dryRunProblems(
  { type }: ResourceChange,
  dryRun: DryRunResult | undefined,
  missing: readonly Permission[],
): readonly Problem[] {
  if (dryRun?.state !== 'rejected') return [];
  // The list of missing permissions already explains it.
  const isExplained = dryRun.forbidden && missing.some((permission) => groupKind(permission.type) === groupKind(type));
  return isExplained ? [] : dryRun.problems;
}
