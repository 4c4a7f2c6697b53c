// The release history never costs the application its quota.
import pLimit from 'p-limit';
import { hasStatus } from '../../kube/errors.js';
import type { ResourceType } from '../../model/resource-type.js';
import { setIdOf } from '../../model/scope.js';
import { count } from '../../model/text.js';
import { retryWhile } from '../../model/time.js';
import { roomNeeded } from '../../plan/quota.js';
import { setIdIn } from '../../releases/history.js';
import { recordsInTheWay } from '../../snapshot/quota.js';
import type { Session } from '../session.js';
import { removeRecords } from './store.js';

/** A quota keeps counting a deleted object until its controller notices. */
const QUOTA_LAG_MS = 15_000;

export type WithRoom = <T extends object>(type: ResourceType, namespace: string, write: () => Promise<T>) => Promise<T>;

/** For writes that are made side by side. If a quota refuses one, records of the history are deleted to let it pass. */
export function roomMaker(session: Session): WithRoom {
  const oneAtATime = pLimit(1);
  const isOwn = (setId: string | undefined) => Number(setId === setIdOf(session.settings.scope));

  async function makeRoom(type: ResourceType, namespace: string, needed: number): Promise<boolean> {
    const records = await recordsInTheWay(session, type, namespace, needed);
    const chosen = records.toSorted((a, b) => isOwn(setIdIn(b)) - isOwn(setIdIn(a))).slice(0, needed);
    if (chosen.length === 0) return false;
    await removeRecords(session, type, chosen);
    const what = `${count(chosen.length, type.kind)} of the release history`;
    session.notice('warning', `The quota of "${namespace}" is full, so davit has deleted ${what} to make room.`);
    return true;
  }

  return async (type, namespace, write) => {
    const neededFor = (error: unknown) => (hasStatus(error, 403) ? roomNeeded(type, error.message) : 0);
    try {
      return await write();
    } catch (error) {
      const needed = neededFor(error);
      if (!needed || !(await oneAtATime(makeRoom, type, namespace, needed).catch(() => false))) throw error;
    }
    const options = { signal: session.signal, timeoutMs: QUOTA_LAG_MS, intervalMs: 100, maxIntervalMs: 1000 };
    return retryWhile((error) => neededFor(error) > 0, write, options);
  };
}
