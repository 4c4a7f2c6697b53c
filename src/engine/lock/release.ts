import { rewriting } from '../../apply/retry.js';
import { hasStatus } from '../../kube/errors.js';
import { onAbort } from '../../model/abort.js';
import { formatDuration } from '../../model/duration.js';
import { messageOf } from '../../model/errors.js';
import type { KubeObject } from '../../model/object.js';
import { TYPES } from '../../model/resource-type.js';
import { DEPLOYED_TICKET } from '../../model/stored-keys.js';
import type { Session } from '../session.js';
import { amendLease, holderOf, LEASE_MS, type LeaseLock, readLease, ticketsOf } from './lease.js';
import type { Turn } from './queue.js';

const INTERRUPTED_RELEASE_MS = 1200;

/** What is known of this deploy's hold on the Lease. */
export interface Held {
  /** Without one it may still be the holder: the answer that said so may never have come. */
  turn?: Turn;
  wrote: boolean;
}

/** Tells the deploys that queued before this one that they are superseded. */
export function deployedMark({ turn, wrote }: Held): Record<string, string> {
  return turn && wrote ? { [DEPLOYED_TICKET]: String(turn.ticket) } : {};
}

/** Gives the Lease up, if this deploy has it. It never fails the run, since the Lease expires anyway. */
export async function release({ options, notice }: Session, claim: LeaseLock, held: Held): Promise<void> {
  const patience = new AbortController();
  const { signal } = patience;
  const giveUpIn = (ms: number) =>
    setTimeout(() => patience.abort(new Error('the API server did not answer')), ms).unref();
  // A slow server gets until the Lease would have expired anyway.
  giveUpIn(LEASE_MS);
  const stopListening = options.signal && onAbort(options.signal, () => giveUpIn(INTERRUPTED_RELEASE_MS));

  try {
    await rewriting(async (again) => {
      const lease = (!again && held.turn?.lease) || (await readLease(claim, signal));
      if (!lease || holderOf(lease) !== claim.identity) return;
      // Once others have queued, the Lease stays: it tells them whether they are superseded.
      if (ticketsOf(lease).last === 1 && (await remove(claim, lease, signal))) return;
      await amendLease(claim, lease, { spec: { holderIdentity: null }, annotations: deployedMark(held) }, signal);
    }, signal);
  } catch (error) {
    if (held.turn && !hasStatus(error, 404))
      notice('warning', `The lock was not released, and expires in ${formatDuration(LEASE_MS)}: ${messageOf(error)}`);
  } finally {
    stopListening?.();
  }
}

async function remove(
  { cluster, address }: LeaseLock,
  { metadata }: KubeObject,
  signal: AbortSignal,
): Promise<boolean> {
  try {
    await cluster.delete(TYPES.lease, address, {
      uid: metadata.uid ?? '',
      resourceVersion: metadata.resourceVersion,
      urgent: true,
      signal,
    });
    return true;
  } catch (error) {
    if (hasStatus(error, 403)) return false;
    throw error;
  }
}
