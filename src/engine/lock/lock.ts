import { hasStatus, isAdmissionDenial } from '../../kube/errors.js';
import { clauseOf, DavitError, messageOf } from '../../model/errors.js';
import { TYPES } from '../../model/resource-type.js';
import { leaseName, setIdOf } from '../../model/scope.js';
import { permissionProblems, permissionsOn } from '../../plan/permissions.js';
import { missingPermissions } from '../../snapshot/permissions.js';
import { homeNamespaceOf, type Session } from '../session.js';
import { holderIdentity, isForbidden, type LeaseLock, type Place } from './lease.js';
import { acquire, drawTicket } from './queue.js';
import { release } from './release.js';
import { keepRenewing } from './renew.js';

/** The lock that keeps two deploys of one set apart. It is released when the run ends. */
export interface SetLock {
  /** Unique to this run, also if it takes no lock. */
  identity: string;
  /** Fixes this deploy's place among the others, before it is ready to take the lock. */
  enqueue(): Promise<Place | undefined>;
  /** Whether the lock was taken from the place that `enqueue` fixed, so that no later deploy has held it. */
  hasKeptPlace(): boolean;
  /** `waited` says whether another deploy held it first. If the lock is lost later, the run is aborted. */
  acquire(): Promise<{ waited: boolean }>;
  /** Rejects if another deploy may have taken the lock. The connection calls this before each write. */
  check(): Promise<void>;
  /** Stops renewing, for when the Lease is about to be deleted with its namespace. */
  abandon(): void;
}

export function createLock(session: Session): SetLock {
  const { cluster, settings, signal, emit } = session;
  const address = { namespace: homeNamespaceOf(session), name: leaseName(setIdOf(settings.scope)) };
  const lock: LeaseLock = { cluster, address, identity: holderIdentity(session.host.env), hasDeployed: false };
  let check = async () => {};
  let isInUse = false;
  let drawn: Place | undefined;

  // This comes before the first request, because an interrupt may arrive between the Lease's creation and the response.
  const releaseAtEnd = () => {
    if (!isInUse) session.atEnd(() => release(session, lock));
    isInUse = true;
  };

  const report = (state: 'waiting' | 'done', message: string) => {
    const resource = { group: TYPES.lease.group, kind: 'Lease', ...address };
    emit({ type: 'progress', phase: 'validate', resource, state, message });
  };

  return {
    identity: lock.identity,
    check: () => check(),
    hasKeptPlace: () => drawn !== undefined && drawn.uid === lock.held?.lease.metadata.uid,
    abandon() {
      lock.isAbandoned = true;
    },

    async enqueue() {
      if (settings.lock === 'off' || drawn) return drawn;
      releaseAtEnd();
      // If the error persists, `acquire` reports it.
      await drawTicket(lock, signal).catch((error) =>
        session.notice('debug', `No ticket was drawn: ${messageOf(error)}`),
      );
      drawn = lock.place;
      return drawn;
    },

    async acquire() {
      if (settings.lock === 'off') return { waited: false };
      if (settings.lock === 'required') {
        // Taking a free Lease proves only `create`, and the deploy must not find out halfway that it cannot renew it.
        const missing = await missingPermissions(
          session,
          permissionsOn(TYPES.lease, address, ['create', 'get', 'patch']),
        );
        if (missing.length > 0) throw new DavitError(permissionProblems(missing));
      }
      releaseAtEnd();
      let awaited: string | undefined;
      try {
        lock.held = await acquire(lock, settings.lockTimeoutMs, signal, (holder) => {
          if (holder !== awaited) report('waiting', `waiting for the lock, held by ${holder}`);
          awaited = holder;
        });
      } catch (error) {
        // The namespace can be missing only for global-deploy, which may be about to create it.
        const hasNoNamespace = !settings.namespace && hasStatus(error, 404) && error.message.startsWith('namespaces ');
        if (!isForbidden(error) && !hasNoNamespace) throw error;
        continueUnlocked(session, lock, error);
        return { waited: false };
      }
      if (awaited) report('done', 'took the lock');
      check = keepRenewing(session, lock, lock.held, (error) => continueUnlocked(session, lock, error));
      cluster.guardWrites(check);
      return { waited: awaited !== undefined };
    },
  };
}

function continueUnlocked({ settings, notice }: Session, lock: LeaseLock, error: unknown): void {
  const cause = `The lock could not be taken: ${clauseOf(error)}. ${remedyFor(lock, error)}`;
  if (settings.lock === 'required') throw new DavitError(cause);
  notice('warning', `${cause} Going on without it, so another deploy could overlap this one.`);
}

function remedyFor({ address }: LeaseLock, error: unknown): string {
  if (isAdmissionDenial(error) || hasStatus(error, 422))
    return `Exempt the Lease "${address.name}" in the namespace "${address.namespace}" from that admission rule.`;
  return hasStatus(error, 404)
    ? "It is kept in the context's namespace, which has to exist."
    : 'It needs create, get, patch and delete on leases in coordination.k8s.io.';
}
