// Deletes temporary objects: this deploy's own, and those that an earlier one has left.
import type { Connection } from '../../kube/cluster.js';
import { messageOf } from '../../model/errors.js';
import { describeRef, type KubeObject, refKey, refOf } from '../../model/object.js';
import { TYPES } from '../../model/resource-type.js';
import { setIdOf } from '../../model/scope.js';
import { formatSelector } from '../../model/selector.js';
import { CANARY_OF } from '../../model/stored-keys.js';
import { listSome } from '../../model/text.js';
import { poll } from '../../model/time.js';
import { isDeployment } from '../../plan/canary/choose.js';
import { TRACK } from '../../plan/canary/objects.js';
import { copiesReadBy } from '../../plan/canary/stages.js';
import { temporaryGuard } from '../../plan/guards/own-objects.js';
import type { LiveObject } from '../../plan/plan.js';
import { isTwin } from '../../snapshot/canary.js';
import { isPodOfDeployment } from '../../workloads/owners.js';
import { isActive } from '../../workloads/pods.js';
import { historiesOf, mayHaveBeenWritten } from '../aftermath/history.js';
import { withDeadline } from '../deadline.js';
import { deleteObject } from '../delete-gate.js';
import { expiryIn, type JournalEntry, temporaryObjects } from '../journal.js';
import type { Session } from '../session.js';
import { isSameCanary } from './create.js';

const LIMITS = { ms: 15_000, afterInterruptMs: 1200 };
/** How long the garbage collector gets to tell a deleted twin's pods to stop. */
const STOPPING_MS = 10_000;

/** A deploy that is interrupted removes its canary while it releases its lock, so call this before that is taken. */
export function removeCanaryIfStopped(session: Session): void {
  let removing: Promise<void> | undefined;
  session.onStopped(() => {
    removing = removeTemporaries(session);
  });
  session.atEnd(() => removing);
}

/** Deletes what this deploy has created, or may have, or only `some` of that. It never throws. */
export async function removeTemporaries(session: Session, some?: readonly KubeObject[]): Promise<void> {
  const { cluster, journal, options, settings } = session;
  const keys = some && new Set(some.map((object) => refKey(refOf(object))));
  const existing = temporaryObjects(journal.entries).filter(({ object }) => keys?.has(refKey(refOf(object))) ?? true);
  if (existing.length === 0) return;
  const inUse = copiesInUse(journal.entries);
  const kept = existing.filter(({ object }) => inUse.has(refOf(object).name));
  const due = existing.filter((live) => !kept.includes(live));
  const names = listSome(kept.map(({ object }) => describeRef(refOf(object))));
  if (names) session.notice('info', `These stay for the migration, until the next deploy removes them: ${names}.`);

  await withDeadline(options.signal, LIMITS, async (signal) => {
    const deletes = due.map(async ({ type, object }) => {
      // With no UID, its create has failed or got no answer.
      const live = object.metadata.uid ? object : await cluster.get(type, refOf(object), { signal });
      if (live && isSameCanary(live, object))
        await deleteObject(cluster, temporaryGuard({ type, object: live }, setIdOf(settings.scope)), {
          signal,
          urgent: true,
        });
      journal.append({ type: 'temporary', state: 'removed', live: { type, object } });
      return object;
    });
    const outcomes = await Promise.allSettled(deletes);
    const failure = outcomes.find((outcome) => outcome.status === 'rejected');
    if (failure && !some) warnOfRemains(session, failure.reason);
    const removed = outcomes.flatMap((outcome) => (outcome.status === 'fulfilled' ? outcome.value : []));
    await awaitPods({ cluster, signal }, removed, STOPPING_MS);
  });
}

/** The names of the copies that a migration may still need, to start another container. */
function copiesInUse(entries: readonly JournalEntry[]): Set<string> {
  const unfinished = historiesOf(entries).filter(
    (task) =>
      (task.written || mayHaveBeenWritten(task)) && task.result.verdict !== 'ready' && task.result.verdict !== 'failed',
  );
  return new Set(unfinished.flatMap(({ change }) => copiesReadBy(change)));
}

function warnOfRemains({ journal, notice, settings }: Session, error: unknown): void {
  const refs = temporaryObjects(journal.entries).map(({ object }) => refOf(object));
  const expires = refs.every(({ namespace }) => expiryIn(journal.entries, namespace));
  const selector = `${CANARY_OF}=${setIdOf(settings.scope)}`;
  const outlook = expires
    ? 'The cluster removes them within two minutes.'
    : `The next deploy removes them. They have the label ${selector}.`;
  const names = listSome(refs.map(describeRef));
  notice(
    'warning',
    `Of the canary, these could not be deleted: ${names}: ${messageOf(error).replace(/\.$/, '')}. ${outlook}`,
  );
}

/** Waits for a limited time until no pod of the twins among these passes the test. A failed read ends the wait. */
export async function awaitPods(
  { cluster, signal }: Connection,
  objects: readonly KubeObject[],
  timeoutMs: number,
  remains: (pod: KubeObject) => boolean = isActive,
): Promise<void> {
  const twins = objects.filter((object) => isDeployment({ ref: refOf(object) }));
  const waits = twins.map((twin) => {
    const labelSelector = formatSelector(TRACK);
    const check = async () => {
      const pods = await cluster.list(TYPES.pod, refOf(twin).namespace, { labelSelector, signal });
      return !pods.some((pod) => remains(pod) && isPodOfDeployment(pod, twin)) || undefined;
    };
    return poll(check, { signal, timeoutMs, intervalMs: 50, maxIntervalMs: 500 });
  });
  await Promise.allSettled(waits);
}

/** Only a deploy that needs their names fails if they stay. */
export async function removeLeftovers(session: Session, leftovers: readonly LiveObject[]): Promise<void> {
  const { cluster, settings, signal, waiter, notice } = session;
  const objects = leftovers.map(({ object }) => object);
  const names = listSome(objects.map((object) => describeRef(refOf(object))));
  notice('info', `Removing what the canary of an earlier deploy has left: ${names}.`);
  const remove = (live: LiveObject) => deleteObject(cluster, temporaryGuard(live, setIdOf(settings.scope)), { signal });
  const failure = (await Promise.allSettled(leftovers.map(remove))).find((outcome) => outcome.status === 'rejected');
  signal.throwIfAborted();
  if (failure && settings.canary) throw failure.reason;
  if (failure) return notice('warning', `Not all of the earlier canary could be removed: ${messageOf(failure.reason)}`);

  const twins = settings.canary ? leftovers.filter(({ object }) => isTwin(refOf(object))) : [];
  const what = 'the earlier canary to be deleted';
  await Promise.all(twins.map(({ type, object }) => waiter.until('validate', type, object, { what })));
  await awaitPods(session, objects, STOPPING_MS);
}
