// The second of the two pure planning steps. changes.ts is the first.
import type { NotCompared } from '../model/events.js';
import { refKey } from '../model/object.js';
import { withoutLeftovers } from './canary/leftovers.js';
import { planCanary } from './canary/plan-canary.js';
import { withCanaryStages } from './canary/stages.js';
import type { Canary } from './canary/types.js';
import { candidateNotices, pruneCandidates } from './candidates.js';
import type { ResourceChange } from './change.js';
import type { PlannedChanges } from './changes.js';
import { missingConfigNotices } from './config/missing.js';
import { applyDryRuns } from './dry-runs.js';
import { afterRollout, afterWrites, deletedObjects, pendingDeletions, projectedObject } from './end-state.js';
import { withGoingAhead } from './going-ahead.js';
import { buildLiveGraph } from './graph/live.js';
import { massPruneProblem } from './guards/mass-prune.js';
import { guardPrunes } from './guards/prune.js';
import { recreateGuard } from './guards/recreate.js';
import { claimProblem, planHandOvers } from './helm/takeover.js';
import type { Inventory } from './inventory.js';
import { notComparedIn } from './not-compared.js';
import type { PlanOptions } from './options.js';
import type { GuardOptions, LiveObject, Plan, Prune } from './plan.js';
import { changeProblems, locateIn } from './problems.js';
import { planReplicaHandover } from './replicas.js';
import { absentIn, type ClusterSnapshot, foundIn, type Permission } from './snapshot.js';
import { deployStages } from './stages.js';
import { elsewhereWarning, takeoverProblem } from './takeover.js';
import type { UnfinishedTask } from './unfinished-tasks.js';
import { unrelatedSetWarning } from './unrelated-set.js';
import { changeWarnings, pruneWarnings } from './warnings.js';

/** Everything that a deploy will do. `deploy` runs it, and `diff` prints it. */
export interface DeployPlan extends Plan {
  readonly changes: readonly ResourceChange[];
  /** What has left the set, and the records of a Helm release that is taken over. */
  readonly prunes: readonly Prune[];
  readonly guards: GuardOptions;
  readonly inventory?: Inventory;
  /** If there are any, the deploy waits for them and then plans again. */
  readonly unfinishedTasks: readonly UnfinishedTask[];
  /** What an earlier deploy's canary has left. The deploy removes it, and then plans again. */
  readonly leftovers: readonly LiveObject[];
  readonly canary?: Canary;
  readonly missingPermissions: readonly Permission[];
  /** Set if it is only a part of what a deploy would do. Such a plan is never run. */
  readonly notCompared?: NotCompared;
}

export function buildPlan(planned: PlannedChanges, read: ClusterSnapshot, options: PlanOptions): DeployPlan {
  const { helm } = options;
  const { snapshot, handOvers, problems: unreachable } = planHandOvers(read, helm);
  const { inventory, owned, related, dryRuns, leftovers = [] } = snapshot;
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
  const problems = [...planned.problems, ...unreachable];

  const jobPods = foundIn(snapshot.jobPods).map(({ object }) => object);
  const candidates = pruneCandidates(planned, owned, options);
  const graph = buildLiveGraph(related, planned.changes, candidates);
  const context = { ...guards, changes: planned.changes, related, graph, jobPods };
  const tried = applyDryRuns(planned, dryRuns, missingPermissions, options);
  problems.push(...tried.problems);
  const checked = tried.changes.map((change): ResourceChange => {
    const { live } = change.write;
    const guarded = live && change.action === 'recreate' ? recreateGuard(change, live, context) : undefined;
    const holder = snapshot.holders?.[refKey(change.ref)];
    const takeover = options.adopt ? undefined : takeoverProblem(change, holder, inventory?.id, scope);
    const claim = live && helm && claimProblem(live, helm, options);
    const messages = [
      ...[takeover, claim].flatMap((message) => message ?? []),
      ...changeProblems(change, inventory, options),
      ...(guarded?.objections ?? []),
    ];
    problems.push(...messages.map((message) => locate(change.ref, message)));
    return guarded?.permit ? { ...change, write: { ...change.write, permit: guarded.permit } } : change;
  });

  const objects = checked.map((change) => projectedObject(change, dryRuns[refKey(change.ref)]));
  const prunesAfterRollout = options.verifyResult && !options.pruneEarly;
  const users = prunesAfterRollout ? afterRollout(context, checked, objects) : afterWrites(related, checked, objects);
  const prunes = guardPrunes(candidates, context, withoutLeftovers(users, leftovers, graph));
  const massPrune = massPruneProblem(prunes, {
    changes: checked,
    inventoryId: inventory?.id,
    blank: options.blankInputs,
    uncompared: planned.uncompared.length,
  });
  if (massPrune && !options.allowMassPrune) problems.push(massPrune);

  const { changes: placed, rescales } = planReplicaHandover(checked, prunes, snapshot.autoscalers);
  const { changes, canary, ...remarks } = planCanary({ ...planned, changes: placed }, prunes, snapshot, options);
  problems.push(...remarks.problems);
  const stages = deployStages(
    { changes, rescales, prunes, guards, inventory, absent: absentIn(owned.recorded), helm, handOvers },
    options,
  );
  const evidence = { ...options, dryRuns };
  const warnings = [
    ...changeWarnings(placed, evidence, locate),
    ...pruneWarnings(changes, prunes, options),
    ...unrelatedSetWarning(changes, prunes, scope),
    ...elsewhereWarning(changes, scope),
  ];
  return {
    changes,
    prunes: [...prunes, ...(helm?.release?.records ?? [])],
    guards,
    stages: withGoingAhead(canary ? withCanaryStages(stages, canary) : stages, changes),
    endState: { objects, pendingDeletion: pendingDeletions(deletedObjects(changes, prunes), graph) },
    rollbackOnFailure: options.rollbackOnFailure,
    inventory,
    unfinishedTasks: planned.unfinishedTasks,
    leftovers,
    canary,
    missingPermissions,
    notCompared: notComparedIn(planned, owned, options),
    problems,
    notices: [
      ...planned.notices,
      ...remarks.notices,
      ...candidateNotices(planned, owned, options),
      ...missingConfigNotices(planned, snapshot.absentConfig, dryRuns),
      ...warnings.map((warning) => ({ level: 'warning' as const, ...warning })),
    ],
  };
}
