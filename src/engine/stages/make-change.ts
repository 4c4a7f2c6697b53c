import { hasStatus } from '../../kube/errors.js';
import { DavitError } from '../../model/errors.js';
import type { Phase } from '../../model/events.js';
import { retryWhile } from '../../model/time.js';
import type { Operation, Written } from '../../model/write.js';
import { startsTask, writesManifest } from '../../plan/change.js';
import type { Change } from '../../plan/plan.js';
import type { Session } from '../session.js';
import { deleteTask } from '../tasks.js';

/** How long the server's caches get to learn about the objects that a deferred change depends on. */
const CACHE_LAG_MS = 5000;

/** Sends the requests for one change. */
export async function makeChange(session: Session, phase: Phase, change: Change): Promise<Written> {
  if (change.reason !== 'RunAgain' || !writesManifest(change)) return write(session, change, change.write);
  const { live: _earlierRun, permit, ...create } = change.write;
  await deleteTask(session, phase, permit);
  const method = create.method === 'replace-force' ? 'create' : create.method;
  const { object } = await write(session, change, { ...create, method });
  return { action: 'replaced', object };
}

async function write({ writer, signal }: Session, change: Change, operation: Operation): Promise<Written> {
  const mayBeCacheLag = (error: unknown) => change.deferred !== undefined && hasStatus(error, 400, 403, 404, 422, 500);
  const options = { signal, timeoutMs: CACHE_LAG_MS, intervalMs: 200 };
  const written = await retryWhile(mayBeCacheLag, () => writer.write(operation), options);
  if (!startsTask(change) || written.action === 'created') return written;
  throw new DavitError(
    'someone else created an object of this name a moment ago, so the task did not run. Deploy again.',
  );
}
