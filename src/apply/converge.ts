// Brings one object from its current state to its declared state.
import { ApiError, hasStatus, LostAnswerError } from '../kube/errors.js';
import { DavitError } from '../model/errors.js';
import type { WriteAction } from '../model/events.js';
import type { KubeObject } from '../model/object.js';
import { OWNING_INVENTORY } from '../model/stored-keys.js';
import type { Method, Write, Written } from '../model/write.js';
import { type Attempt, readLive } from './attempt.js';
import { applyClientSide } from './client-side.js';
import { adopt, create } from './create.js';
import { clarifyDecodeError } from './decode-errors.js';
import { LAST_APPLIED, lastAppliedOrStub } from './merge/last-applied.js';
import { isKnownUnchanged, sameState } from './merge/needs-write.js';
import { creationBody } from './merge/replacement.js';
import { deleteAndWait, dryRunCreate, retryUntilQuotaIsFreed } from './recreate.js';
import { explainRefusal } from './refusals.js';
import { replace } from './replace.js';
import { retryOnConflict } from './retry.js';
import { applyServerSide } from './server-side.js';

/** State that is carried from one attempt to the next. */
interface Progress {
  /** The state that the action is measured from. */
  before: KubeObject | undefined;
  /** What has taken effect, or may have if a response was lost. */
  done: Set<'removal' | 'creation' | 'change'>;
}

export function converge(first: Attempt): Promise<Written> {
  const { write: planned, signal } = first;
  const progress: Progress = { before: planned.live, done: new Set() };

  return retryOnConflict(async (again) => {
    const fresh = again || (planned.live !== undefined && planned.live.apiVersion !== planned.object.apiVersion);
    const live = fresh ? await readLive(first) : planned.live;
    if (progress.done.size === 0) progress.before = live;
    const attempt = { ...first, write: { ...planned, live, method: methodOf(planned, progress) }, fresh };
    try {
      const object = await attemptWrite(attempt, planned.live, progress);
      if (object.metadata.deletionTimestamp) throw deletedMeanwhile();
      return { action: actionOf(first, progress.before, object), object };
    } catch (caught) {
      const error = await explainRefusal(attempt, await clarifyDecodeError(first, caught));
      if (error instanceof LostAnswerError)
        progress.done.add(isPresent(live) && !progress.done.has('removal') ? 'change' : 'creation');
      throw live && hasStatus(error, 404) && !fresh ? deletedMeanwhile() : error;
    }
  }, signal).catch((error: unknown) => {
    if (!progress.done.has('removal') || !(error instanceof ApiError)) throw error;
    const message = `the old object was deleted, and the new one was refused, so there is none now: ${error.message}`;
    throw new ApiError(error.status, error.reason, message);
  });
}

async function attemptWrite(
  attempt: Attempt,
  planned: KubeObject | undefined,
  progress: Progress,
): Promise<KubeObject> {
  const { write } = attempt;
  const { live, method } = write;
  if (!live || !isPresent(live)) return recreate(attempt, progress);
  requireSameOwner(write, live);
  if (progress.done.has('creation') && method !== 'server-side') {
    // Applying it again could fail, if admission changed a field that is immutable.
    if (wasCreatedBy(write, live)) return live;
    progress.before = live;
  }
  if (isKnownUnchanged(write, attempt.fieldManager)) return live;
  if (method !== 'replace-force') return send(attempt);
  // The delete guards checked only the object that the plan saw.
  if (live.metadata.uid === planned?.metadata.uid) return recreate(attempt, progress);
  throw new DavitError('someone else created it while this deploy ran, so it was not replaced. Deploy again.');
}

async function recreate(attempt: Attempt, progress: Progress): Promise<KubeObject> {
  const { live: old, ...write } = attempt.write;
  if (write.method !== 'replace-force') progress.before = undefined;
  if (old) {
    const predicted = await dryRunCreate(attempt, old);
    if (attempt.dryRun) return predicted;
    await deleteAndWait(attempt, old);
    if (write.method === 'replace-force') progress.done.add('removal');
  }
  const make = () => send({ ...attempt, write: { ...write, method: methodOf(write, progress) } });
  return old ? retryUntilQuotaIsFreed(attempt, make) : make();
}

function methodOf({ method, afterRemoval = method }: Write, { done }: Progress): Method {
  return done.has('removal') ? afterRemoval : method;
}

function requireSameOwner({ plannedOwner, stamps }: Write, live: KubeObject): void {
  const owner = live.metadata.annotations?.[OWNING_INVENTORY];
  if (plannedOwner === undefined || !owner || owner === plannedOwner) return;
  if (owner === stamps?.annotations?.[OWNING_INVENTORY]) return;
  throw new DavitError(
    `the inventory ${owner} took it over while this deploy ran. Take it out of this set, or deploy again with --adopt.`,
  );
}

function isPresent(live: KubeObject | undefined): boolean {
  return live !== undefined && !live.metadata.deletionTimestamp;
}

/** kubectl stores the whole request body as last-applied, while davit stores the manifest. */
function wasCreatedBy(write: Write, live: KubeObject): boolean {
  const lastApplied = live.metadata.annotations?.[LAST_APPLIED];
  return lastApplied === lastAppliedOrStub(write.object) || lastApplied === lastAppliedOrStub(creationBody(write));
}

function send(attempt: Attempt): Promise<KubeObject> {
  const { method, live } = attempt.write;
  if (method === 'client-side') return applyClientSide(attempt);
  if (method === 'server-side') return applyServerSide(attempt);
  if (!live) return create(attempt);
  return method === 'create' ? adopt(attempt) : replace(attempt, live);
}

function deletedMeanwhile(): ApiError {
  return new ApiError(409, 'Conflict', 'it was deleted while it was being written');
}

function actionOf({ write, fieldManager }: Attempt, before: KubeObject | undefined, after: KubeObject): WriteAction {
  const { method } = write;
  if (before && method !== 'replace-force' && sameState(write, before, after, fieldManager)) return 'unchanged';
  if (method === 'server-side') return 'serverside-applied';
  if (!before) return 'created';
  return method === 'client-side' || method === 'create' ? 'configured' : 'replaced';
}
