import { retryOnConflict } from '../../apply/retry.js';
import { hasStatus, LostAnswerError } from '../../kube/errors.js';
import { pollOnChanges } from '../../kube/poll-on-changes.js';
import { formatDuration } from '../../model/duration.js';
import { DavitError, TimeoutError } from '../../model/errors.js';
import { digString } from '../../model/json.js';
import type { KubeObject } from '../../model/object.js';
import { TYPES } from '../../model/resource-type.js';
import { LAST_TICKET } from '../../model/stored-keys.js';
import { sleep } from '../../model/time.js';
import {
  createLease,
  heldBy,
  holderOf,
  isForbidden,
  LEASE_MS,
  type LeaseLock,
  patchLease,
  readLease,
  ticketsOf,
} from './lease.js';

const POLL_MS = 500;
const MAX_LOST_ANSWERS = 20;

/** Takes a place in the queue without taking the Lease, so that a deploy that starts later gets a later ticket. */
export async function drawTicket(lock: LeaseLock, signal: AbortSignal): Promise<void> {
  const lease = await retryOnConflict(async (again) => {
    const existing = again ? await readLease(lock, signal) : undefined;
    if (!existing) return createLease(lock, {}, signal);
    return patchLease(lock, existing, { annotations: { [LAST_TICKET]: String(ticketsOf(existing).last + 1) } }, signal);
  }, signal);
  lock.place = { uid: lease.metadata.uid, ticket: ticketsOf(lease).last };
}

/** Takes the Lease, waiting while another deploy holds it. */
export async function acquire(
  lock: LeaseLock,
  timeoutMs: number,
  signal: AbortSignal,
  onWait: (holder: string) => void,
): Promise<NonNullable<LeaseLock['held']>> {
  const hasExpired = expiryTracker();
  let sentAt = Date.now();
  let lostAnswers = 0;
  let holder: string | undefined;
  // The Lease usually does not exist, so the first request tries to create it.
  let mayExist = lock.place !== undefined;

  /** Sends one write that takes the Lease, or a ticket. Undefined if there is nothing to do but wait. */
  async function advance(lease: KubeObject | undefined): Promise<KubeObject | undefined> {
    const { place } = lock;
    if (lease && place && ticketsOf(lease).deployed > place.ticket) {
      throw new DavitError(
        'Superseded: a deploy that started after this one has run meanwhile. To put this version back, deploy it again.',
      );
    }
    const isFree = !lease || !holderOf(lease) || hasExpired(lease);
    if (!isFree && place) return undefined;
    sentAt = Date.now();
    if (!lease) return createLease(lock, heldBy(lock.identity), signal);

    const { last } = ticketsOf(lease);
    const ticket = place?.ticket ?? last + 1;
    const annotations = { [LAST_TICKET]: String(Math.max(ticket, last)) };
    lock.place = { uid: lease.metadata.uid, ticket };
    return patchLease(lock, lease, { annotations, spec: isFree ? heldBy(lock.identity) : {} }, signal).catch(
      (error) => {
        // After a lost response the ticket may be this deploy's. After a rejection it is someone else's.
        if (!(error instanceof LostAnswerError && isFree)) lock.place = place;
        throw error;
      },
    );
  }

  async function tryToAcquire(): Promise<LeaseLock['held']> {
    let lease = mayExist ? await readLease(lock, signal) : undefined;
    mayExist = true;
    for (;;) {
      holder = holderOf(lease);
      if (lock.place?.uid !== lease?.metadata.uid) lock.place = undefined;
      if (lease && holder === lock.identity) {
        lock.place ??= { uid: lease.metadata.uid, ticket: 1 };
        return { lease, renewedAt: sentAt };
      }
      try {
        lease = await advance(lease);
        if (lease) continue;
        onWait(holder ?? '');
        return undefined;
      } catch (error) {
        const lostRace = hasStatus(error, 409) || (lease !== undefined && hasStatus(error, 404));
        if (error instanceof LostAnswerError && ++lostAnswers <= MAX_LOST_ANSWERS) await sleep(POLL_MS, signal);
        else if (!lostRace || isForbidden(error)) throw error;
      }
      lease = await readLease(lock, signal);
    }
  }

  const held = await pollOnChanges({ ...lock, signal }, [{ type: TYPES.lease, ...lock.address }], tryToAcquire, {
    timeoutMs,
    intervalMs: POLL_MS,
  });
  if (held) return held;
  throw new TimeoutError(
    `Another deploy still holds the lock after ${formatDuration(timeoutMs)}: ${holder}. Wait for it, or raise --lock-timeout.`,
  );
}

/** Tells whether a Lease has not been renewed for its whole duration, measured on this machine's clock. */
function expiryTracker(): (lease: KubeObject) => boolean {
  let seen = { renewal: '', first: 0, last: 0 };
  return (lease) => {
    const now = performance.now();
    const renewal = `${holderOf(lease)} ${digString(lease, 'spec', 'renewTime')}`;
    // While the API server was unreachable the holder could not renew either, so that time does not count.
    const wasUnreachable = now - seen.last > LEASE_MS / 3;
    seen = { renewal, first: renewal === seen.renewal && !wasUnreachable ? seen.first : now, last: now };
    return now - seen.first >= LEASE_MS;
  };
}
