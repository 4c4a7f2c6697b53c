// The release history never costs the application its quota.

import pLimit from 'p-limit';
import { retryUntilQuotaIsFreed } from '../../apply/recreate.js';
import { hasStatus } from '../../kube/errors.js';
import { describeRef, refOf } from '../../model/object.js';
import type { ResourceType } from '../../model/resource-type.js';
import { setIdOf } from '../../model/scope.js';
import { listSome } from '../../model/text.js';
import { roomNeeded } from '../../plan/quota.js';
import { listHistories } from '../../releases/read.js';
import { mostExpendable } from '../../releases/retention.js';
import type { Session } from '../session.js';
import { removeRecords } from './store.js';

export type WithRoom = <T extends object>(type: ResourceType, namespace: string, write: () => Promise<T>) => Promise<T>;

/** For writes that are made side by side. If a quota refuses one, records of the history are deleted to let it pass. */
export function roomMaker(session: Session): WithRoom {
  const oneAtATime = pLimit(1);

  async function makeRoom(type: ResourceType, namespace: string, needed: number): Promise<boolean> {
    const histories = await listHistories(session, namespace);
    const chosen = mostExpendable(histories, type.kind, setIdOf(session.settings.scope)).slice(0, needed);
    if (chosen.length < needed) return false;
    await removeRecords(session, type, chosen);
    const names = listSome(chosen.map((record) => describeRef(refOf(record))));
    const lost = type.kind === 'Secret' ? 'the stored objects of earlier releases' : "a set's release history";
    session.notice(
      'warning',
      `The quota of "${namespace}" is full, so davit has deleted ${lost} to make room: ${names}.`,
    );
    return true;
  }

  return async (type, namespace, write) => {
    try {
      return await write();
    } catch (error) {
      const needed = hasStatus(error, 403) ? roomNeeded(type, error.message) : 0;
      if (!needed || !(await oneAtATime(makeRoom, type, namespace, needed).catch(() => false))) throw error;
    }
    return retryUntilQuotaIsFreed({ signal: session.signal }, write);
  };
}
