import { writeErrorProblems } from '../apply/error-problems.js';
import type { Writer } from '../apply/writer.js';
import { ApiError, hasStatus } from '../kube/errors.js';
import { DavitError } from '../model/errors.js';
import { describeRef, refKey } from '../model/object.js';
import type { ResourceChange } from '../plan/change.js';
import type { PlannedChanges } from '../plan/changes.js';
import { blockerOf } from '../plan/deferral.js';
import { type Kinds, typeOf } from '../plan/kinds.js';
import { compareOrder } from '../plan/placement.js';
import type { DryRunResult } from '../plan/snapshot.js';

/** Asks the server what it would do with each of these changes, without storing anything. */
export async function dryRun(
  { writer, signal }: { writer: Writer; signal: AbortSignal },
  planned: PlannedChanges,
  kinds: Kinds,
  changes = planned.changes,
): Promise<Record<string, DryRunResult>> {
  const needsWrite = ({ action }: ResourceChange) => action !== 'keep';
  const pending = planned.changes.filter(needsWrite);
  const manifests = new Map(planned.resources.map(({ ref, manifest }) => [refKey(ref), manifest]));

  async function tryChange(change: ResourceChange): Promise<DryRunResult> {
    const { ref, object, action, write } = change;
    if (!typeOf(object, kinds)) return { state: 'deferred', reason: 'its CRD has not been written yet' };
    try {
      const method = action === 'recreate' ? 'replace-force' : write.method;
      return { state: 'accepted', written: await writer.preview({ ...write, method }) };
    } catch (caught) {
      signal.throwIfAborted();
      const outcome = caught instanceof ApiError ? interpret(caught, change, pending, planned) : caught;
      if (typeof outcome === 'string') return { state: 'deferred', reason: outcome };
      const problems = writeErrorProblems(manifests.get(refKey(ref)), ref, outcome);
      return { state: 'rejected', forbidden: hasStatus(outcome, 403), problems };
    }
  }
  const results = changes.filter(needsWrite).map(async (change) => [refKey(change.ref), await tryChange(change)]);
  return Object.fromEntries(await Promise.all(results));
}

/** Returns an error if the real write would fail too, or else the reason why this rejection proves nothing. */
function interpret(
  error: ApiError,
  change: ResourceChange,
  pending: readonly ResourceChange[],
  { unfinishedTasks }: PlannedChanges,
): DavitError | string {
  const blocker = blockerOf(change, error, pending);
  if (blocker) {
    const needed = describeRef(blocker.ref);
    if (compareOrder(blocker, change) <= 0) return `it depends on ${needed}, which has not been written yet`;
    return new DavitError(
      `${error.message}. ${needed} is written after it: order them with davit/phase and davit/weight.`,
    );
  }
  if (/does not support dry.?run/.test(error.message)) return 'an admission webhook does not support dry runs';
  if (error.status !== 403) return error;
  if (error.message.includes('serviceaccount "default" not found'))
    return 'its namespace has no default ServiceAccount yet';
  // The quota still counts earlier tasks, the object that it replaces, and the old pods that postdeploy waits for.
  const freesQuota = unfinishedTasks.length > 0 || change.action === 'recreate' || change.phase === 'postdeploy';
  return freesQuota && error.message.includes('exceeded quota') ? 'the quota may have room by then' : error;
}
