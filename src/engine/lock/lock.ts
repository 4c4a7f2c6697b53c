import { rewriting } from '../../apply/retry.js';
import { hasStatus } from '../../kube/errors.js';
import { DavitError, messageOf } from '../../model/errors.js';
import type { KubeObject } from '../../model/object.js';
import { TYPES } from '../../model/resource-type.js';
import { setIdOf } from '../../model/scope.js';
import { gapProblems, needsOf } from '../../plan/access.js';
import { findGaps } from '../../snapshot/permissions.js';
import type { Session } from '../session.js';
import { amendLease, holderOf, identify, LEASE_MS, type LeaseLock, now, readLease } from './lease.js';
import { type Turn, takeTurn } from './queue.js';
import { deployedMark, type Held, release } from './release.js';

const RENEW_MS = LEASE_MS / 5;
/** A write is sent only while the Lease has at least a third of its time left. */
const TRUSTED_MS = (LEASE_MS * 2) / 3;

export interface Lock {
  /** Rejects if another deploy may have the Lease. The connection awaits this before each attempt at a write. */
  mayWrite(): Promise<void>;
  /** Whether another deploy had to be waited for. */
  queued?: boolean;
}

export const NO_LOCK: Lock = { mayWrite: async () => {} };

/** Takes the set's Lease, and keeps it until the run ends. If it is lost, the run is aborted. */
export async function takeLock(session: Session): Promise<Lock> {
  const { cluster, settings, signal, emit } = session;
  if (settings.lock === 'off') return NO_LOCK;
  const address = {
    namespace: settings.namespace || cluster.defaultNamespace,
    name: `davit-${setIdOf(settings.scope)}`,
  };
  const claim: LeaseLock = { cluster, address, identity: identify(session.host.env) };
  if (settings.lock === 'required') {
    // Taking a free Lease proves only `create`, and it must not turn out half-way that it cannot be renewed.
    const gaps = await findGaps(session, needsOf(TYPES.lease, address, ['create', 'get', 'patch']));
    if (gaps.length > 0) throw new DavitError(gapProblems(gaps));
  }
  const held: Held = { wrote: false };
  // Before the first request, since an interrupt may come between the Lease's creation and its answer.
  session.atEnd(() => release(session, claim, held));

  const resource = { group: TYPES.lease.group, kind: 'Lease', ...address };
  let awaited: string | undefined;
  try {
    held.turn = await takeTurn(claim, settings.lockTimeoutMs, signal, (holder) => {
      if (holder !== awaited)
        emit({
          type: 'progress',
          phase: 'validate',
          resource,
          state: 'waiting',
          message: `waiting for the lock, held by ${holder}`,
        });
      awaited = holder;
    });
  } catch (error) {
    // Only for global-deploy can the namespace be missing: it may be about to create it.
    const isHomeless = !settings.namespace && hasStatus(error, 404) && error.message.startsWith('namespaces ');
    if (!hasStatus(error, 403) && !isHomeless) throw error;
    goWithout(session, error);
    return NO_LOCK;
  }
  if (awaited) emit({ type: 'progress', phase: 'validate', resource, state: 'done', message: 'took the lock' });
  const lock = keep(session, claim, held, held.turn);
  cluster.guardWrites(lock.mayWrite);
  return { ...lock, queued: awaited !== undefined };
}

function goWithout({ settings, notice }: Session, error: unknown): void {
  const need = hasStatus(error, 404)
    ? "It is kept in the context's namespace, which has to exist."
    : 'It needs create, get, patch and delete on leases in coordination.k8s.io.';
  const cause = `The lock could not be taken: ${messageOf(error)}. ${need}`;
  if (settings.lock === 'required') throw new DavitError(cause);
  notice('warning', `${cause} Going on without it, so another deploy could overlap this one.`);
}

function keep(session: Session, claim: LeaseLock, held: Held, turn: Turn): Lock {
  const { signal } = session;
  let renewing: Promise<void> | undefined;

  const renewOnce = async (again: boolean) => {
    const lease = again ? await readLease(claim, signal) : turn.lease;
    if (!lease || holderOf(lease) !== claim.identity) return lose(lease);
    const sentAt = Date.now();
    turn.lease = await amendLease(
      claim,
      lease,
      { spec: { renewTime: now() }, annotations: deployedMark(held) },
      signal,
    );
    turn.since = sentAt;
  };
  const lose = (lease: KubeObject | undefined) => {
    const cause = holderOf(lease) ? `${holderOf(lease)} has taken it` : 'someone else took or deleted it';
    held.turn = undefined;
    session.abort(new DavitError(`This deploy lost its lock and stopped writing: ${cause}. Deploy again.`));
  };
  const renewNow = async () => {
    try {
      await rewriting(renewOnce, signal);
    } catch (error) {
      if (hasStatus(error, 404)) return lose(undefined);
      if (!hasStatus(error, 403)) throw error;
      goWithout(session, error);
      clearInterval(timer);
      turn.since = Number.POSITIVE_INFINITY;
    } finally {
      renewing = undefined;
    }
  };
  const renew = () => (renewing ??= renewNow());

  const timer = setInterval(() => {
    renew().catch(
      (error) => signal.aborted || session.notice('debug', `The lock was not renewed: ${messageOf(error)}`),
    );
  }, RENEW_MS);
  session.atEnd(() => void clearInterval(timer));

  return {
    async mayWrite() {
      held.wrote = true;
      // By the wall clock, which unlike the monotonic one goes on while the machine is suspended.
      while (!signal.aborted && Date.now() - turn.since > TRUSTED_MS) await renew();
      signal.throwIfAborted();
    },
  };
}
