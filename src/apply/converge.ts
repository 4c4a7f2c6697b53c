// Takes one object from whatever state it is found in to its declared one.
import { ApiError, hasStatus, LostAnswerError } from '../kube/errors.js';
import { DavitError } from '../model/errors.js';
import type { WriteAction } from '../model/events.js';
import type { KubeObject } from '../model/object.js';
import type { Write, Written } from '../model/write.js';
import { type Attempt, readLive } from './attempt.js';
import { applyClientSide } from './client-side.js';
import { adopt, create } from './create.js';
import { LAST_APPLIED, lastAppliedOrStub } from './merge/last-applied.js';
import { isKnownUnchanged, sameState } from './merge/needs-write.js';
import { creationBody } from './merge/replacement.js';
import { onceQuotaIsFreed, rehearseCreate, remove } from './recreate.js';
import { clarified } from './refusals.js';
import { replace } from './replace.js';
import { rewriting } from './retry.js';
import { applyServerSide } from './server-side.js';

/** What one try leaves for the next. */
interface Progress {
  /** The state that the action is measured from. */
  before: KubeObject | undefined;
  /** What has, or after a lost answer may have, taken effect. */
  done: Set<'removal' | 'creation' | 'change'>;
}

export function converge(first: Attempt): Promise<Written> {
  const { write: planned, signal } = first;
  const progress: Progress = { before: planned.live, done: new Set() };

  return rewriting(async (again) => {
    const fresh = again || (planned.live !== undefined && planned.live.apiVersion !== planned.object.apiVersion);
    const live = fresh ? await readLive(first) : planned.live;
    if (progress.done.size === 0) progress.before = live;
    try {
      const object = await step({ ...first, write: { ...planned, live }, fresh }, planned.live, progress);
      if (object.metadata.deletionTimestamp) throw deletedMeanwhile();
      return { action: actionOf(first, progress.before, object), object };
    } catch (caught) {
      const error = await clarified(first, caught);
      if (error instanceof LostAnswerError)
        progress.done.add(isPresent(live) && !progress.done.has('removal') ? 'change' : 'creation');
      throw live && hasStatus(error, 404) && !fresh ? deletedMeanwhile() : error;
    }
  }, signal);
}

async function step(attempt: Attempt, planned: KubeObject | undefined, progress: Progress): Promise<KubeObject> {
  const { write } = attempt;
  const { live, method } = write;
  if (!live || !isPresent(live)) return makeAnew(attempt, progress);
  if (progress.done.has('creation') && method !== 'server-side') {
    // Applying it again could fail, if admission changed a field that is immutable.
    if (isMadeBy(write, live)) return live;
    progress.before = live;
  }
  if (isKnownUnchanged(write, attempt.fieldManager)) return live;
  if (method !== 'replace-force') return send(attempt);
  // The guards against losing data, or a running task, were applied to the object that the plan saw.
  if (live.metadata.uid === planned?.metadata.uid) return makeAnew(attempt, progress);
  throw new DavitError('someone else created it while this deploy ran, so it was not replaced. Deploy again.');
}

async function makeAnew(attempt: Attempt, progress: Progress): Promise<KubeObject> {
  const { live: old, ...write } = attempt.write;
  if (write.method !== 'replace-force') progress.before = undefined;
  if (old) {
    const predicted = await rehearseCreate(attempt, old);
    if (attempt.dryRun) return predicted;
    await remove(attempt, old);
    if (write.method === 'replace-force') progress.done.add('removal');
  }
  const make = () => send({ ...attempt, write });
  return old ? onceQuotaIsFreed(attempt, make) : make();
}

function isPresent(live: KubeObject | undefined): boolean {
  return live !== undefined && !live.metadata.deletionTimestamp;
}

/** kubectl records the body that it is given, where davit records the manifest. */
function isMadeBy(write: Write, live: KubeObject): boolean {
  const record = live.metadata.annotations?.[LAST_APPLIED];
  return record === lastAppliedOrStub(write.object) || record === lastAppliedOrStub(creationBody(write));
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
