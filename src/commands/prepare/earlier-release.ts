import type { EarlierRelease } from '../../engine/context.js';
import { DavitError } from '../../model/errors.js';
import { refKey } from '../../model/object.js';
import { setIdOf } from '../../model/scope.js';
import type { DeployPlan } from '../../plan/build-plan.js';
import { wasHealthy, wasRunningOther } from '../../plan/restore.js';
import { type ApplyResult, updatesIn } from '../../plan/rollback.js';
import { currentOf, goodReleases, isGood } from '../../releases/choose.js';
import type { Header } from '../../releases/header.js';
import type { History } from '../../releases/history.js';
import { readBody } from '../../releases/read.js';
import type { Loaded } from './load.js';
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
    const stored = loadStored({ ...session, settings: restoring }, kinds, good, body);
    const context = { ...settings, recreate: false, setId: setIdOf(settings.scope), inventoryId: failed.inventory?.id };
    // A rollout that timed out may have finished later, and someone may have repaired one that failed.
    if (isHealthy && wasRunningOther(failed, stored.resources, { ...context, pods: [] })) return undo;

    // Deploys that prune nothing may be those of several applications, which then share one history.
    const isShared = !settings.prune || good.options.prune === false;
    const [declared, held] = [failed.changes, stored.resources].map(
      (all) => new Set(all.map(({ ref }) => refKey(ref))),
    );
    if (isShared && !updatesIn(applied).every(({ change }) => held?.has(refKey(change.ref)))) return undo;
    const resources = stored.resources.filter(({ ref }) => !isShared || declared?.has(refKey(ref)));
    if (resources.length === 0) return undo;

    const { plan } = await validate({ ...stored, resources });
    session.notice('warning', `${broken}, so the rollback goes to release ${good.revision}.`);
    return { revision: good.revision, plan };
  } catch (error) {
    session.signal.throwIfAborted();
    if (!(error instanceof DavitError)) throw error;
    const cause = `release ${good.revision} cannot be restored, so only this deploy is undone: ${error.message}`;
    session.notice('warning', `${broken}, but ${cause}`);
    return undo;
  }
}
