import { announce } from '../engine/announce.js';
import { execute } from '../engine/execute.js';
import type { Host } from '../engine/host.js';
import { createLock, type SetLock } from '../engine/lock/lock.js';
import { inPhase, type Run, runCommand } from '../engine/run.js';
import { openSession } from '../engine/session.js';
import { DavitError } from '../model/errors.js';
import type { ResultEvent } from '../model/events.js';
import { describeRef, type ObjectRef, refKey, refOf } from '../model/object.js';
import { TYPES } from '../model/resource-type.js';
import { count, listSome } from '../model/text.js';
import type { DeleteOptions } from '../options/release-options.js';
import type { DeployPlan } from '../plan/build-plan.js';
import { stillTerminating } from '../plan/guards/terminating.js';
import type { LiveObject } from '../plan/plan.js';
import { discoverKinds } from '../snapshot/cluster-info.js';
import { labelsOf } from './prepare/connect.js';
import { loadEmptySet, planDeletion } from './prepare/deletion.js';
import { type FoundSet, findSet } from './prepare/find-set.js';
import { type ConnectedSet, planWithSetLocked } from './prepare/lock-set.js';
import { planUnderLock } from './prepare/locked.js';
import { validate } from './prepare/validate.js';
import { preview } from './preview.js';

/** `approved` has the objects that a person has seen in the plan and agreed to delete. */
export function deleteSet(
  options: DeleteOptions & { approved?: readonly ObjectRef[] },
  host?: Host,
): Promise<ResultEvent> {
  const { approved, ...given } = options;
  const dryRun = Boolean(given.dryRun || !given.yes);
  const work = (run: Run) => (dryRun ? showPlan(run, !given.dryRun) : deleteAll(run, approved));
  return runCommand('delete', { ...given, dryRun }, work, host);
}

async function planUnlocked({ found, kinds }: ConnectedSet) {
  const loaded = await loadEmptySet(found, kinds);
  const validated = await validate(loaded);
  return { ...validated, found, plan: await planDeletion(found, loaded, validated) };
}

async function showPlan(run: Run, needsConsent: boolean): Promise<void> {
  const prepared = await inPhase(run, 'validate', async () => {
    const set = await connect(run);
    return set && planUnlocked(set);
  });
  if (!prepared) return;
  preview(run, prepared, labelsOf(prepared.found.namespace));
  const { length } = deletedBy(prepared.plan);
  if (needsConsent && length > 0)
    throw new DavitError(`Nothing was deleted. To delete ${count(length, 'object')}, pass --yes.`);
}

async function deleteAll(run: Run, approved: readonly ObjectRef[] | undefined): Promise<void> {
  async function planLocked({ found, kinds }: ConnectedSet, lock: SetLock, waited: boolean) {
    const loaded = await loadEmptySet(found, kinds);

    let planned = await planUnderLock(loaded, lock, waited);
    // What an earlier delete left terminating holds back what it needs, and a plan never takes a skip back.
    const terminating = planned.plan.prunes.filter(({ skip }) => skip?.guard === 'Terminating');
    if (terminating.length > 0) {
      await Promise.all(terminating.map((prune) => awaitDeletion(found, prune)));
      planned = await planUnderLock(loaded, lock, true);
    }
    const plan = await planDeletion(found, loaded, planned);
    if (approved) requireApproval(plan, approved);
    return { ...planned.context, plan, namespaceLabels: labelsOf(found.namespace) };
  }
  const context = await planWithSetLocked(run, { connect, createLock, planUnlocked, planLocked });
  if (!context) return;
  announce(run, context.plan, context.namespaceLabels);
  await execute(context);
}

/** Undefined if the namespace is gone, which a pipeline that removes a preview twice must not fail on. */
async function connect(run: Run) {
  const opened = await openSession(run);
  const [found, kinds] = await Promise.all([findSet(opened), discoverKinds(opened)]);
  const { namespace } = found;
  if (namespace === 'unknown' || (namespace !== 'absent' && !namespace.metadata.deletionTimestamp))
    return { found, kinds };
  if (namespace !== 'absent' && !run.isPreview)
    await awaitDeletion(found, { type: TYPES.namespace, object: namespace });
  const state =
    namespace === 'absent' ? `does not exist in the context "${opened.cluster.context}"` : 'was being deleted';
  run.notice('warning', `There is nothing to delete: the namespace "${run.settings.namespace}" ${state}.`);
  return undefined;
}

function awaitDeletion({ session }: FoundSet, { type, object }: LiveObject) {
  return session.waiter.until('validate', type, object, {
    what: `it to be gone (${stillTerminating(object).message})`,
  });
}

function deletedBy({ prunes }: DeployPlan): ObjectRef[] {
  return prunes.flatMap(({ object, skip }) => (skip ? [] : refOf(object)));
}

function requireApproval(plan: DeployPlan, approved: readonly ObjectRef[]): void {
  const keys = new Set(approved.map(refKey));
  const further = deletedBy(plan).filter((ref) => !keys.has(refKey(ref)));
  if (further.length === 0) return;
  const names = listSome(further.map(describeRef));
  throw new DavitError(
    `Nothing was deleted, because the set has gained ${names} since its plan was shown. Run this again.`,
  );
}
