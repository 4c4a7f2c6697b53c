import { hasStatus, LostAnswerError } from '../../kube/errors.js';
import { formatDuration } from '../../model/duration.js';
import { DavitError, TimeoutError } from '../../model/errors.js';
import { digString } from '../../model/json.js';
import type { KubeObject } from '../../model/object.js';
import { LAST_TICKET } from '../../model/stored-keys.js';
import { sleep } from '../../model/time.js';
import { amendLease, createLease, heldBy, holderOf, LEASE_MS, type LeaseLock, readLease, ticketsOf } from './lease.js';

const POLL_MS = 500;
const MOST_LOST_ANSWERS = 20;

export interface Turn {
  lease: KubeObject;
  ticket: number;
  /** A moment before the write that took the Lease was sent. */
  since: number;
}

/** Takes the Lease, waiting while another deploy holds it. */
export async function takeTurn(
  claim: LeaseLock,
  timeoutMs: number,
  signal: AbortSignal,
  onWait: (holder: string) => void,
): Promise<Turn> {
  const deadline = performance.now() + timeoutMs;
  const hasExpired = expiryClock();
  let place: { uid?: string; ticket: number } | undefined;
  let lease: KubeObject | undefined;
  let since = Date.now();
  let lostAnswers = 0;

  for (;;) {
    const holder = holderOf(lease);
    if (place?.uid !== lease?.metadata.uid) place = undefined;
    if (lease && holder === claim.identity) return { lease, since, ticket: place?.ticket ?? 1 };
    if (lease && place && ticketsOf(lease).deployed > place.ticket) {
      throw new DavitError(
        'Superseded: a deploy that started after this one has run meanwhile. To put this version back, deploy it again.',
      );
    }

    const free = !lease || !holder || hasExpired(lease);
    try {
      if (!lease || free || !place) {
        since = Date.now();
        if (!lease) {
          lease = await createLease(claim, signal);
          continue;
        }
        const ticket = place?.ticket ?? ticketsOf(lease).last + 1;
        const annotations = { [LAST_TICKET]: String(Math.max(ticket, ticketsOf(lease).last)) };
        const before = place;
        place = { uid: lease.metadata.uid, ticket };
        lease = await amendLease(claim, lease, { annotations, spec: free ? heldBy(claim.identity) : {} }, signal).catch(
          (error) => {
            // After a lost answer the ticket may be this deploy's. After a refusal it is someone else's.
            if (!(error instanceof LostAnswerError && free)) place = before;
            throw error;
          },
        );
        continue;
      }
      onWait(holder ?? '');
      if (performance.now() >= deadline) {
        throw new TimeoutError(
          `Another deploy still holds the lock after ${formatDuration(timeoutMs)}: ${holder}. Wait for it, or raise --lock-timeout.`,
        );
      }
      await sleep(POLL_MS, signal);
    } catch (error) {
      const raced = hasStatus(error, 409) || (lease !== undefined && hasStatus(error, 404));
      if (error instanceof LostAnswerError && ++lostAnswers <= MOST_LOST_ANSWERS) await sleep(POLL_MS, signal);
      else if (!raced) throw error;
    }
    lease = await readLease(claim, signal);
  }
}

/** Says whether a Lease has gone unrenewed for its whole duration, as seen from here. */
function expiryClock(): (lease: KubeObject) => boolean {
  let seen = { renewal: '', first: 0, last: 0 };
  return (lease) => {
    const at = performance.now();
    const renewal = `${holderOf(lease)} ${digString(lease, 'spec', 'renewTime')}`;
    // While the API server was away the holder could not renew either, so that time does not count.
    const away = at - seen.last > LEASE_MS / 3;
    seen = { renewal, first: renewal === seen.renewal && !away ? seen.first : at, last: at };
    return at - seen.first >= LEASE_MS;
  };
}
