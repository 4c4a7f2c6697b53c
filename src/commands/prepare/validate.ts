import { homeNamespaceOf } from '../../engine/session.js';
import { DavitError } from '../../model/errors.js';
import type { Manifest } from '../../model/manifest.js';
import { refKey } from '../../model/object.js';
import { TYPES } from '../../model/resource-type.js';
import { CONFIG_KEY } from '../../model/stored-keys.js';
import { buildPlan, type DeployPlan } from '../../plan/build-plan.js';
import { canaryPermissions } from '../../plan/canary/permissions.js';
import { type PlannedChanges, planChanges } from '../../plan/changes.js';
import { planConfig } from '../../plan/config/plan-config.js';
import type { PlanOptions } from '../../plan/options.js';
import {
  changePermissions,
  likelyPermissions,
  permissionProblems,
  permissionsOn,
  prunePermissions,
} from '../../plan/permissions.js';
import { inFileOrder } from '../../plan/problems.js';
import type { ClusterSnapshot, Permission } from '../../plan/snapshot.js';
import { findAbsentConfig } from '../../snapshot/absent-config.js';
import { dryRunCanary } from '../../snapshot/canary.js';
import { readInventory } from '../../snapshot/cluster-info.js';
import { dryRun } from '../../snapshot/dry-run.js';
import { explainForbidden, missingPermissions } from '../../snapshot/permissions.js';
import { readSnapshot } from '../../snapshot/read-snapshot.js';
import { createReader } from '../../snapshot/reader.js';
import { findHolders } from '../../snapshot/sets.js';
import { openReview } from '../review/review.js';
import { isReadOnly, withReadOnlyHint } from './read-only.js';
import type { Loaded } from './resolve.js';

export interface Validated {
  plan: DeployPlan;
  snapshot: ClusterSnapshot;
  /** By `refKey`. */
  manifests: ReadonlyMap<string, Manifest>;
  /** The `performance.now()` at which the declared objects were read. */
  observedAt: number;
}

/**
 * Reads the snapshot and builds the plan. Throws all the problems of the input and of the plan at once, or else how it
 * differs from the plan of `--plan`.
 */
export async function validate(loaded: Loaded): Promise<Validated> {
  const { session, resources, kinds } = loaded;
  const { reviewedPlan } = session.settings;
  const holdToReview = reviewedPlan && (await openReview(loaded, reviewedPlan));
  const options = planOptionsOf(loaded);
  const reader = createReader(session);
  const isUnproven = ({ verb, type, namespace }: Permission) => verb !== 'list' || !reader.hasListed(type, namespace);
  const findMissing = (required: readonly Permission[]) =>
    missingPermissions(session, checkable(loaded, required.filter(isUnproven)));

  const reads = readSnapshot(reader, {
    resources,
    kinds,
    options,
    released: loaded.released,
    inventory: await inventoryOf(loaded),
  });
  const first = await reads.forChanges;
  const observedAt = performance.now();
  const draft = planChanges(loaded, first, options);

  const [{ planned, dryRuns, deniedForRestarts }, denied, rest, absentConfig, holders] = await Promise.all([
    dryRunWithRestarts(loaded, draft, options),
    findMissing(draft.requiredPermissions),
    reads.forDeletes(draft),
    findAbsentConfig(reader, draft),
    findHolders(session, draft.changes, first.inventory?.id, options),
  ]);
  let snapshot: ClusterSnapshot = {
    ...first,
    ...rest,
    absentConfig,
    holders,
    dryRuns,
    denied: [...denied, ...deniedForRestarts],
  };
  let plan = buildPlan(planned, snapshot, options);

  // Only the full plan shows which autoscalers will be gone, so a conflict with one of them gets a second dry run.
  const unblocked = plan.changes.filter(
    ({ ref, write }) => write.takesReplicas && dryRuns[refKey(ref)]?.state === 'rejected',
  );
  if (unblocked.length > 0) {
    snapshot = { ...snapshot, dryRuns: { ...dryRuns, ...(await dryRun(session, planned, kinds, unblocked)) } };
    plan = buildPlan(planned, snapshot, options);
  }

  for (const { level, ...notice } of plan.notices) session.notice(level, notice);
  const { canary } = plan;
  const required = [...prunePermissions(plan), ...(canary ? canaryPermissions(canary) : [])];
  const missing = [...plan.missingPermissions, ...(await findMissing(required))];
  const problems = [...inFileOrder([...loaded.problems, ...plan.problems]), ...permissionProblems(missing)];
  // An earlier canary still has the twins' names.
  if (canary && problems.length === 0 && plan.leftovers.length === 0)
    problems.push(...(await dryRunCanary(session, canary, planned, { kinds, checks: loaded.checks ?? [] })));
  if (problems.length > 0) throw new DavitError(withReadOnlyHint(session, problems));
  await holdToReview?.({ plan, snapshot });
  const manifests = new Map(resources.map(({ ref, manifest }) => [refKey(ref), manifest]));
  return { plan, snapshot, manifests, observedAt };
}

/** The dry runs show which values change. The writes that a restart then adds or alters are checked in turn. */
async function dryRunWithRestarts(loaded: Loaded, draft: PlannedChanges, options: PlanOptions) {
  const { session, kinds } = loaded;
  const first = await dryRun(session, draft, kinds);
  const { planned, restamped } = planConfig(draft, first, options);
  for (const { write } of restamped) session.masker.addValue(write.stamps?.annotations?.[CONFIG_KEY]);
  const updates = restamped.filter(({ action }) => action === 'update');
  const [second, deniedForRestarts] = await Promise.all([
    dryRun(session, planned, kinds, updates),
    missingPermissions(session, checkable(loaded, changePermissions(updates, options))),
  ]);
  return { planned, dryRuns: { ...first, ...second }, deniedForRestarts };
}

function planOptionsOf({ session, problems, blankInputs, spares, helm, canaryRequest }: Loaded): PlanOptions {
  const { settings } = session;
  // If part of the input is invalid, that part would seem to have left the set.
  const prune = settings.prune && problems.length === 0;
  const ofSession = { homeNamespace: homeNamespaceOf(session), isReadOnly: isReadOnly(session) };
  return { ...settings, ...ofSession, prune, blankInputs, spares, helm, canaryRequest };
}

/** A preview needs no permission to delete, and a namespace that does not exist yet has no Roles to check. */
function checkable({ session, newNamespace }: Loaded, required: readonly Permission[]): Permission[] {
  return session.isPreview ? [] : required.filter(({ namespace }) => namespace !== newNamespace?.ref.name);
}

function inventoryOf(loaded: Loaded) {
  const { session, resources } = loaded;
  const { namespace, inventory: name } = session.settings;
  if (name === undefined) return undefined;
  // Without the inventory there is no plan, so the error has to guess at the other permissions.
  const required = [
    ...permissionsOn(TYPES.configMap, { namespace, name }, ['get', 'create', 'update']),
    ...resources.flatMap(likelyPermissions),
  ];
  return explainForbidden(session, checkable(loaded, required), readInventory(session, namespace, name));
}
