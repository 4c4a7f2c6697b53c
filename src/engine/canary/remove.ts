// Deletes the temporary objects of this deploy.
import { clauseOf } from '../../model/errors.js';
import { describeRef, type KubeObject, refKey, refOf } from '../../model/object.js';
import { setIdOf } from '../../model/scope.js';
import { CANARY_OF } from '../../model/stored-keys.js';
import { listSome } from '../../model/text.js';
import { isExpiry } from '../../plan/canary/leftovers.js';
import { copiesReadBy } from '../../plan/canary/stages.js';
import { temporaryGuard } from '../../plan/guards/own-objects.js';
import { historiesOf, mayHaveBeenWritten } from '../aftermath/history.js';
import { withDeadline } from '../deadline.js';
import { deleteObject } from '../delete-gate.js';
import { expiryIn, type JournalEntry, temporaryObjects } from '../journal.js';
import type { Session } from '../session.js';
import { isSameCanary } from './create.js';
import { awaitPodsStopping } from './pods.js';

const LIMITS = { ms: 15_000, afterInterruptMs: 1200 };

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
    await awaitPodsStopping({ cluster, signal }, removed);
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
  // An expiry goes by itself.
  const refs = temporaryObjects(journal.entries).flatMap(({ object }) => (isExpiry(object) ? [] : refOf(object)));
  if (refs.length === 0) return;
  const expires = refs.every(({ namespace }) => expiryIn(journal.entries, namespace));
  const selector = `${CANARY_OF}=${setIdOf(settings.scope)}`;
  const outlook = expires
    ? 'The cluster removes them within two minutes.'
    : `The next deploy with --canary removes them. They have the label ${selector}.`;
  const names = listSome(refs.map(describeRef));
  notice('warning', `Of the canary, these could not be deleted: ${names}: ${clauseOf(error)}. ${outlook}`);
}
