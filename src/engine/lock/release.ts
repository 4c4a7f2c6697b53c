import { retryOnConflict } from '../../apply/retry.js';
import { hasStatus } from '../../kube/errors.js';
import { onAbort } from '../../model/abort.js';
import { formatDuration } from '../../model/duration.js';
import { messageOf } from '../../model/errors.js';
import type { KubeObject } from '../../model/object.js';
import { leaseGuard } from '../../plan/guards/own-objects.js';
import { deleteObject } from '../delete-gate.js';
import type { Run } from '../run.js';
import { deployedAnnotation, holderOf, isForbidden, LEASE_MS, type LeaseLock, patchLease, readLease } from './lease.js';

const INTERRUPTED_RELEASE_MS = 1200;

/** Releases the Lease if this deploy holds it. That never fails the run, because the Lease expires anyway. */
export async function release({ options, notice }: Run, lock: LeaseLock): Promise<void> {
  const deadline = new AbortController();
  const { signal } = deadline;
  const timers: NodeJS.Timeout[] = [];
  const giveUpIn = (ms: number) =>
    timers.push(setTimeout(() => deadline.abort(new Error('the API server did not answer')), ms));
  // A slow server gets until the Lease would have expired anyway.
  giveUpIn(LEASE_MS);
  const stopListening = options.signal && onAbort(options.signal, () => giveUpIn(INTERRUPTED_RELEASE_MS));

  try {
    await retryOnConflict(async (again) => {
      const lease = (!again && lock.held?.lease) || (await readLease(lock, signal));
      if (!lease) return;
      const isHolder = holderOf(lease) === lock.identity;
      const hasTicket = lock.place !== undefined && lock.place.uid === lease.metadata.uid;
      if ((isHolder || hasTicket) && (await deleteIfUnused(lock, lease, signal))) return;
      const patch = { spec: { holderIdentity: null }, annotations: deployedAnnotation(lock) };
      if (isHolder) await patchLease(lock, lease, patch, signal);
    }, signal);
  } catch (error) {
    if (lock.held && !hasStatus(error, 404)) {
      notice('warning', `The lock was not released, and expires in ${formatDuration(LEASE_MS)}: ${messageOf(error)}`);
    }
  } finally {
    stopListening?.();
    for (const timer of timers) clearTimeout(timer);
  }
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
