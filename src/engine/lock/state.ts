import { DavitError } from '../../model/errors.js';
import type { ResultEvent } from '../../model/events.js';
import { digString } from '../../model/json.js';
import { TYPES } from '../../model/resource-type.js';
import { leaseName, setIdOf } from '../../model/scope.js';
import { homeNamespaceOf, type Session } from '../session.js';
import { holderOf, LEASE_MS } from './lease.js';

/** Who holds the set's lock. Undefined if the Lease cannot be read. */
export async function readLockState(session: Session): Promise<ResultEvent['lock']> {
  const { cluster, settings, signal } = session;
  const address = { namespace: homeNamespaceOf(session), name: leaseName(setIdOf(settings.scope)) };
  try {
    const lease = await cluster.get(TYPES.lease, address, { signal });
    // A deploy that was killed stays on its Lease. Unlike a deploy that wants the lock, a look has to trust the clocks.
    const hasExpired = Date.now() - Date.parse(digString(lease, 'spec', 'renewTime') ?? '') > LEASE_MS;
    const holder = holderOf(lease);
    return holder && !hasExpired ? { holder, since: digString(lease, 'spec', 'acquireTime') } : {};
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof DavitError) return undefined;
    throw error;
  }
}
