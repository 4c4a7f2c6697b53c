// Takes one object from whatever state it is found in to its declared one.
import { ApiError, hasStatus, LostAnswerError } from '../kube/errors.js';
import { plainlyUnchanged, sameState } from '../merge/needs-write.js';
import { fittingRecord, LAST_APPLIED } from '../merge/record.js';
import { DavitError } from '../model/errors.js';
import type { WriteAction } from '../model/events.js';
import type { KubeObject } from '../model/object.js';
import type { Method, Written } from '../model/write.js';
import { type Attempt, readLive } from './attempt.js';
import { applyClientSide } from './client-side.js';
import { create } from './create.js';
import { rehearseCreate, remove } from './recreate.js';
import { replace } from './replace.js';
import { rewriting } from './retry.js';
import { applyServerSide } from './server-side.js';

const CHANGED: Record<Method, WriteAction> = {
  'client-side': 'configured',
  'server-side': 'serverside-applied',
  create: 'created',
  replace: 'replaced',
  'replace-force': 'replaced',
};

export function converge(first: Attempt): Promise<Written> {
  const { write: planned, fieldManager, dryRun, signal } = first;
  const { method } = planned;
  /** The state that the action is measured from. It stays put once a write may have taken effect. */
  let before = planned.live;
  let mayHaveWritten = false;
  let mayHaveCreated = false;

  async function makeAnew(attempt: Attempt, old: KubeObject | undefined): Promise<KubeObject> {
    if (old) {
      const predicted = await rehearseCreate(attempt, old);
      if (dryRun) return predicted;
      await remove(attempt, old);
    }
    if (method === 'replace-force') mayHaveWritten = old !== undefined || mayHaveWritten;
    else before = undefined;
    try {
      return await send({ ...attempt, write: { ...planned, live: undefined } });
    } catch (error) {
      mayHaveCreated ||= error instanceof LostAnswerError;
      throw error;
    }
  }

  async function step(attempt: Attempt): Promise<KubeObject> {
    const { live } = attempt.write;
    if (!live || live.metadata.deletionTimestamp) return makeAnew(attempt, live);
    // Applying it again could fail, if admission changed a field that is immutable.
    if (mayHaveCreated && live.metadata.annotations?.[LAST_APPLIED] === fittingRecord(planned.object)) return live;
    if (plainlyUnchanged(attempt.write, fieldManager)) return live;
    if (method !== 'replace-force') return send(attempt);
    if (live.metadata.uid === planned.live?.metadata.uid) return makeAnew(attempt, live);
    throw new DavitError('someone else created it while this deploy ran, so it was not replaced. Deploy again.');
  }

  return rewriting(async (again) => {
    const fresh = again || (planned.live !== undefined && planned.live.apiVersion !== planned.object.apiVersion);
    const live = fresh ? await readLive(first) : planned.live;
    if (!mayHaveWritten) before = live;
    try {
      const object = await step({ ...first, write: { ...planned, live }, fresh });
      if (object.metadata.deletionTimestamp) throw deletedMeanwhile();
      return { action: actionOf(first, before, object), object };
    } catch (error) {
      mayHaveWritten ||= error instanceof LostAnswerError;
      throw live && hasStatus(error, 404) && !fresh ? deletedMeanwhile() : error;
    }
  }, signal);
}

function send(attempt: Attempt): Promise<KubeObject> {
  const { method, live } = attempt.write;
  if (method === 'client-side') return applyClientSide(attempt);
  if (method === 'server-side') return applyServerSide(attempt);
  return live ? replace(attempt, live) : create(attempt);
}

function deletedMeanwhile(): ApiError {
  return new ApiError(409, 'Conflict', 'it was deleted while it was being written');
}

function actionOf({ write, fieldManager }: Attempt, before: KubeObject | undefined, after: KubeObject): WriteAction {
  const isNew = !before || (before.metadata.deletionTimestamp && write.method !== 'replace-force');
  if (isNew) return write.method === 'server-side' ? 'serverside-applied' : 'created';
  return sameState(write, before, after, fieldManager) ? 'unchanged' : CHANGED[write.method];
}
