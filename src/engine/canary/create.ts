import { writeErrorProblems } from '../../apply/error-problems.js';
import { isRefusal } from '../../kube/errors.js';
import { DavitError, type Problem } from '../../model/errors.js';
import type { ActionEvent, Phase } from '../../model/events.js';
import { type KubeObject, refOf } from '../../model/object.js';
import { CANARY_ID } from '../../model/stored-keys.js';
import type { Temporary } from '../../plan/canary/types.js';
import { expiryIn } from '../journal.js';
import { roomMaker } from '../releases/give-way.js';
import { Halted } from '../run.js';
import type { Session } from '../session.js';

/** Creates it with its namespace's expiry for an owner. An object that has its name is never taken for it. */
export async function createTemporary(session: Session, { type, object }: Temporary): Promise<KubeObject> {
  const { journal, writer, signal } = session;
  const owner = expiryIn(journal.entries, refOf(object).namespace);
  const metadata = { ...object.metadata, ...(owner && { ownerReferences: [owner] }) };
  signal.throwIfAborted();
  journal.append({ type: 'temporary', state: 'sending', live: { type, object } });
  const { object: stored } = await writer
    .write({ method: 'create-unmanaged', type, object: { ...object, metadata } })
    .catch((error: unknown) => {
      if (isRefusal(error)) journal.append({ type: 'temporary', state: 'removed', live: { type, object } });
      throw error;
    });
  if (!isSameCanary(stored, object))
    throw new DavitError('someone else created an object of this name a moment ago. It is left as it is.');
  journal.append({ type: 'temporary', state: 'created', live: { type, object: stored } });
  return stored;
}

export function isSameCanary(live: KubeObject, planned: KubeObject): boolean {
  return live.metadata.annotations?.[CANARY_ID] === planned.metadata.annotations?.[CANARY_ID];
}

/** Writes them in parallel, and reports each. It throws if any has failed, once all have ended. */
export async function writeTemporaries<T extends Temporary>(
  { journal, emit, signal }: Session,
  phase: Phase,
  temporaries: readonly T[],
  write: (temporary: T) => Promise<{ action: ActionEvent['action']; object: KubeObject }>,
): Promise<(T & { stored: KubeObject; isWritten: boolean })[]> {
  const problems: Problem[] = [];
  const written = temporaries.map(async (temporary) => {
    const resource = refOf(temporary.object);
    const report = (outcome: Pick<ActionEvent, 'action' | 'reason' | 'message'>) => {
      const listed = { ...resource, phase, action: outcome.action, temporary: true, ...temporary.source };
      journal.append({ type: 'planned', resource: listed });
      emit({ type: 'action', phase, resource, ...outcome });
    };
    try {
      const { action, object } = await write(temporary);
      if (action !== 'unchanged') report({ action });
      return [{ ...temporary, stored: object, isWritten: action !== 'unchanged' }];
    } catch (error) {
      signal.throwIfAborted();
      const own = writeErrorProblems(undefined, resource, error);
      report({ action: 'failed', reason: 'WriteFailed', message: own.map(({ message }) => message).join('\n') });
      problems.push(...own);
      return [];
    }
  });
  const results = (await Promise.all(written)).flat();
  if (problems.length > 0) throw new Halted(problems);
  return results;
}

export function createAll<T extends Temporary>(session: Session, phase: Phase, temporaries: readonly T[]) {
  const withRoom = roomMaker(session);
  return writeTemporaries(session, phase, temporaries, async (temporary) => ({
    action: 'created',
    object: await withRoom(temporary.type, temporary.origin.namespace, () => createTemporary(session, temporary)),
  }));
}
