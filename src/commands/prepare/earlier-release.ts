import type { EarlierRelease } from '../../engine/context.js';
import { isPastPredeploy } from '../../engine/journal.js';
import { DavitError } from '../../model/errors.js';
import { refKey } from '../../model/object.js';
import { setIdOf } from '../../model/scope.js';
import type { DeployPlan } from '../../plan/build-plan.js';
import { wasHealthy, wasRunningOther } from '../../plan/restore.js';
import { type ApplyResult, updatesIn } from '../../plan/rollback.js';
import { secretChanges } from '../../plan/secret-changes.js';
import { currentOf, goodReleases, isGood } from '../../releases/choose.js';
import type { Header } from '../../releases/header.js';
import type { History } from '../../releases/history.js';
import { readBody } from '../../releases/read.js';
import type { Loaded } from './resolve.js';
import { loadStored } from './stored.js';
import { validate } from './validate.js';

/** What a failed deploy goes back to: the release before it, or the last good one if that release was broken. */
export async function findEarlierRelease(
  { session, kinds }: Loaded,
  failed: DeployPlan,
  applied: readonly ApplyResult[],
  history: History | undefined,
): Promise<EarlierRelease | undefined> {
  const previous = history && currentOf(history);
  if (!history || !previous) return undefined;
  const undo = { revision: previous.revision };
  // A canary that fails costs the running version no write, whatever state that is in.
  if (failed.canary && !isPastPredeploy(session.journal.entries)) return undo;
  const isHealthy = wasHealthy(failed);
  // Nobody has seen the rollout of a release that was deployed with --no-verify-result.
  const isTrusted = (header: Header) => isGood(header) && (isHealthy || header.options.verifyResult !== false);
  const good = isTrusted(previous) ? undefined : goodReleases(history).find(isTrusted);
  if (!good) return undo;

  const { settings } = session;
  const broken = `Release ${previous.revision}, which ran before this one, was not good either`;
  try {
    const body = await readBody(session, history, good);
    if ('unavailable' in body) throw new DavitError(`its objects cannot be read: ${body.unavailable}`);
    const restoring = { ...settings, prune: false, recreate: undefined, verifyResult: true, rollbackOnFailure: false };
    const stored = loadStored({ ...session, settings: { ...restoring, reviewedPlan: undefined } }, kinds, good, body);
    const context = { ...settings, recreate: false, setId: setIdOf(settings.scope), inventoryId: failed.inventory?.id };
    // A rollout that timed out may have finished later, and someone may have repaired one that failed.
    if (isHealthy && wasRunningOther(failed, stored.resources, { ...context, pods: [] })) return undo;

    // Deploys that prune nothing may be those of several applications, which then share one history.
    const isShared = !settings.prune || good.options.prune === false;
    const declared = new Set(failed.changes.map(({ ref }) => refKey(ref)));
    const held = new Set(stored.resources.map(({ ref }) => refKey(ref)));
    if (isShared && !updatesIn(applied).every(({ change }) => held.has(refKey(change.ref)))) return undo;
    const resources = stored.resources.filter(({ ref }) => !isShared || declared.has(refKey(ref)));
    if (resources.length === 0) return undo;

    const { plan, snapshot } = await validate({ ...stored, resources });
    const before = new Map(failed.changes.map(({ ref, write }) => [refKey(ref), write.live]));
    const asBefore = plan.changes.map((it) => ({
      ...it,
      write: { ...it.write, live: before.get(refKey(it.ref)) ?? it.write.live },
    }));
    const secrets = secretChanges(asBefore, snapshot.dryRuns);
    // If all was running, a newer Secret is more likely to be a rotated credential than part of what is broken.
    if (isHealthy && secrets.length > 0) return undo;
    session.notice('warning', `${broken}, so the rollback goes to release ${good.revision}.`);
    for (const warning of secrets) session.notice('warning', warning);
    return { revision: good.revision, plan };
  } catch (error) {
    session.signal.throwIfAborted();
    if (!(error instanceof DavitError)) throw error;
    const cause = `release ${good.revision} cannot be restored, so only this deploy is undone: ${error.message}`;
    session.notice('warning', `${broken}, but ${cause}`);
    return undo;
  }
}
