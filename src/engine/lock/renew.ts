import { retryOnConflict } from '../../apply/retry.js';
import { hasStatus } from '../../kube/errors.js';
import { DavitError, messageOf } from '../../model/errors.js';
import type { KubeObject } from '../../model/object.js';
import type { Run } from '../run.js';
import {
  deployedAnnotation,
  holderOf,
  isForbidden,
  LEASE_MS,
  type LeaseLock,
  microTime,
  patchLease,
  readLease,
  ticketsOf,
} from './lease.js';

const RENEW_MS = LEASE_MS / 5;
/** A write is sent only while the Lease has at least a third of its time left. */
const TRUSTED_MS = (LEASE_MS * 2) / 3;

/**
 * Renews a held Lease until the run ends, and aborts the run if it is lost.
 * Returns the check that has to pass before each write.
 */
export function keepRenewing(
  run: Run,
  lock: LeaseLock,
  held: NonNullable<LeaseLock['held']>,
  onForbidden: (error: unknown) => void,
): () => Promise<void> {
  const { signal } = run;
  let renewing: Promise<void> | undefined;
  let hasGivenUp = false;

  const lose = (lease: KubeObject | undefined) => {
    const cause = holderOf(lease) ? `${holderOf(lease)} has taken it` : 'someone else took or deleted it';
    lock.held = undefined;
    if (!lock.isAbandoned)
      run.abort(new DavitError(`This deploy lost its lock and stopped writing: ${cause}. Deploy again.`));
  };
  const attempt = async (again: boolean) => {
    const lease = again ? await readLease(lock, signal) : held.lease;
    if (!lease || holderOf(lease) !== lock.identity) return lose(lease);
    const sentAt = Date.now();
    const patch = { spec: { renewTime: microTime() }, annotations: deployedAnnotation(lock) };
    held.lease = await patchLease(lock, lease, patch, signal);
    held.renewedAt = sentAt;
  };
  const renewNow = async () => {
    try {
      await retryOnConflict(attempt, signal);
    } catch (error) {
      if (!isForbidden(error)) {
        if (hasStatus(error, 404)) return lose(undefined);
        throw error;
      }
      onForbidden(error);
      clearInterval(timer);
      hasGivenUp = true;
    } finally {
      renewing = undefined;
    }
  };
  const renew = () => (renewing ??= renewNow());

  const timer = setInterval(() => {
    if (lock.isAbandoned) return;
    renew().catch((error) => signal.aborted || run.notice('debug', `The lock was not renewed: ${messageOf(error)}`));
  }, RENEW_MS);
  run.atEnd(() => clearInterval(timer));

  // This uses the wall clock, because the monotonic one stops while the machine is suspended.
  const mayHaveExpired = () => Date.now() - held.renewedAt > TRUSTED_MS;
  // They have to know that they are superseded even if this deploy is killed right after its first write.
  const hasToTellEarlierDeploys = () => (lock.place?.ticket ?? 1) > Math.max(1, ticketsOf(held.lease).deployed);

  return async () => {
    lock.hasDeployed = true;
    while (!signal.aborted && !hasGivenUp && (mayHaveExpired() || hasToTellEarlierDeploys())) await renew();
    signal.throwIfAborted();
  };
}
