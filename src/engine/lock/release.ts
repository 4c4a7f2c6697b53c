import { retryOnConflict } from '../../apply/retry.js';
import { hasStatus } from '../../kube/errors.js';
import { formatDuration } from '../../model/duration.js';
import { messageOf } from '../../model/errors.js';
import type { KubeObject } from '../../model/object.js';
import { leaseGuard } from '../../plan/guards/own-objects.js';
import { withDeadline } from '../deadline.js';
import { deleteObject } from '../delete-gate.js';
import type { Run } from '../run.js';
import { deployedAnnotation, holderOf, isForbidden, LEASE_MS, type LeaseLock, patchLease, readLease } from './lease.js';

/** A slow server gets until the Lease would have expired anyway. */
const LIMITS = { ms: LEASE_MS, afterInterruptMs: 1200 };

/** Releases the Lease if this deploy holds it. That never fails the run, because the Lease expires anyway. */
export async function release({ options, notice }: Run, lock: LeaseLock): Promise<void> {
  try {
    await withDeadline(options.signal, LIMITS, (signal) =>
      retryOnConflict((again) => tryToRelease(lock, again, signal), signal),
    );
  } catch (error) {
    if (lock.held && !hasStatus(error, 404)) {
      notice('warning', `The lock was not released, and expires in ${formatDuration(LEASE_MS)}: ${messageOf(error)}`);
    }
  }
}

async function tryToRelease(lock: LeaseLock, again: boolean, signal: AbortSignal): Promise<void> {
  const lease = (!again && lock.held?.lease) || (await readLease(lock, signal));
  if (!lease) return;
  const isHolder = holderOf(lease) === lock.identity;
  const hasTicket = lock.place !== undefined && lock.place.uid === lease.metadata.uid;
  if ((isHolder || hasTicket) && (await deleteIfUnused(lock, lease, signal))) return;
  const patch = { spec: { holderIdentity: null }, annotations: deployedAnnotation(lock) };
  if (isHolder) await patchLease(lock, lease, patch, signal);
}

async function deleteIfUnused(
  { cluster, identity }: LeaseLock,
  lease: KubeObject,
  signal: AbortSignal,
): Promise<boolean> {
  const permit = leaseGuard(lease, identity);
  try {
    if (permit) await deleteObject(cluster, permit, { signal, urgent: true });
    return permit !== undefined;
  } catch (error) {
    if (isForbidden(error)) return false;
    throw error;
  }
}
