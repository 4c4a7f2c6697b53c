// The phase `validate` of the commands that write from a set's history.
import type { SetLock } from '../../engine/lock/lock.js';
import { inPhase, type Run } from '../../engine/run.js';
import type { Session } from '../../engine/session.js';
import type { Kinds } from '../../plan/kinds.js';
import { readHistory } from '../../releases/read.js';
import type { FoundSet } from './find-set.js';
import { requireNoNewerRelease } from './superseded.js';

export interface ConnectedSet {
  found: FoundSet;
  kinds: Kinds;
}

interface Steps<T> {
  /** Undefined if there is nothing to do. */
  connect(run: Run): Promise<ConnectedSet | undefined>;
  createLock(session: Session): SetLock;
  /** Among several targets, it is called for each before any is written. */
  planUnlocked(set: ConnectedSet): Promise<unknown>;
  planLocked(set: ConnectedSet, lock: SetLock, hasWaited: boolean): Promise<T>;
}

export async function planWithSetLocked<T>(run: Run, steps: Steps<T>): Promise<T | undefined> {
  const { turn } = run.host;
  async function open() {
    const set = await steps.connect(run);
    if (!set) return undefined;
    const lock = steps.createLock(set.found.session);
    const place = turn && (await lock.enqueue());
    if (turn) await steps.planUnlocked(set);
    return { ...set, lock, place };
  }
  const rehearsed = turn && (await inPhase(run, 'validate', open));
  await turn?.wait(rehearsed?.place);

  return inPhase(run, 'validate', async () => {
    const opened = turn ? rehearsed : await open();
    if (!opened) return undefined;
    const { found, kinds, lock } = opened;
    const { waited } = await lock.acquire();
    // Only under the lock is it certain which release is the newest.
    const history = await readHistory(found.session, found.history);
    if (turn) requireNoNewerRelease(lock, found.history, history);
    return steps.planLocked({ found: { ...found, history }, kinds }, lock, waited || turn !== undefined);
  });
}
