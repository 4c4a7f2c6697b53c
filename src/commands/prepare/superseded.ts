// The lock refuses a command that a later one has overtaken. These are the cases that its queue cannot show.
import type { SetLock } from '../../engine/lock/lock.js';
import { DavitError } from '../../model/errors.js';
import { type History, lastRevision, newestOf } from '../../releases/history.js';
import type { NamespaceState } from '../../snapshot/cluster-info.js';

/** Revisions start again after a delete, but no two deploys have one holder. */
export function isUnchanged(before: History, now: History): boolean {
  return lastRevision(before) === lastRevision(now) && newestOf(before)?.holder === newestOf(now)?.holder;
}

/** With no place in the queue, any new release may be a later one. */
export function requireNoNewerRelease(lock: SetLock, before: History, now: History): void {
  if (lock.hasKeptPlace() || isUnchanged(before, now)) return;
  const revision = lastRevision(now);
  throw superseded(revision > 0 ? `release ${revision} was deployed here` : 'the set was deleted');
}

/** The queue goes with its namespace. */
export function requireSameNamespace(before: NamespaceState, now: NamespaceState): void {
  if (typeof before !== 'object' || now === 'unknown') return;
  if (now === 'absent' || now.metadata.uid !== before.metadata.uid) throw superseded('the namespace was deleted');
}

function superseded(cause: string): DavitError {
  return new DavitError(`Superseded: ${cause} after this command had started. To go on anyway, run it again.`);
}
