// Records a deploy beside its other work. Nothing here can fail the deploy, and every wait has a limit.
import { hasStatus } from '../../kube/errors.js';
import { onAbort, unlessAborted } from '../../model/abort.js';
import { clauseOf, messageOf } from '../../model/errors.js';
import { currentOf, isGood } from '../../releases/choose.js';
import { forgetCommand } from '../../releases/first-deploy.js';
import { damageWarning, type History, type HistoryAddress } from '../../releases/history.js';
import { readHistory } from '../../releases/read.js';
import { withDeadline } from '../deadline.js';
import { resultOf } from '../result.js';
import { historyAddressOf, type Session } from '../session.js';
import { hasOnlyPrepared, isFullyUndone } from './describe.js';
import { createRecord, type ReleaseInput, type ReleaseRecord } from './record.js';
import { ownHeader } from './store.js';
import { wayBack } from './way-back.js';

/** How long the first write of a deploy waits for its record to be opened. */
const OPEN_MS = 2000;
const CLOSE_MS = 10_000;
const MS_PER_PART = 2000;
/** For a history that has used up its time once already. */
const OVERDUE_CLOSE_MS = 3000;
const INTERRUPTED_CLOSE_MS = 500;

export interface Recorder {
  /** The history before this release. Undefined if it could not be read in time. */
  before(): Promise<History | undefined>;
  /** Opens the record, does the work while the body is stored, and leaves the record to be closed when the run ends. */
  around(input: ReleaseInput, work: () => Promise<void>): Promise<void>;
}

/** It starts to read at once, so create it when the lock is held. The record is closed before the lock is released. */
export function createRecorder(session: Session, known?: History): Recorder {
  const { cluster, settings, options } = session;
  if (settings.history === 0) return { before: async () => undefined, around: (_input, work) => work() };

  // Unlike the run's own signal, this one lets a header that is in flight arrive, so that it can be closed.
  const stop = new AbortController();
  session.atEnd(() => stop.abort(new Error('the deploy has ended')));
  const address = historyAddressOf(session);
  const reading = known ? Promise.resolve(known) : readHistory({ cluster, signal: stop.signal }, address);
  reading.catch(() => {});

  /** Stops waiting after this long. An error is only logged, since closing tries again. */
  const atMost = <T>(ms: number, work: Promise<T>) =>
    withDeadline(options.signal, { ms, afterInterruptMs: 0 }, (signal) => unlessAborted(work, signal)).catch((error) =>
      session.notice('debug', `The release history is behind: ${messageOf(error)}`),
    );

  async function around(input: ReleaseInput, work: () => Promise<void>): Promise<void> {
    let created: ReleaseRecord | undefined;
    const creating = reading.then((history) => (created = createRecord(session, history, input)));
    const preparing = creating.then((record) => (record.isDue ? record.prepare(stop.signal) : undefined));
    const opening = creating.then(async (record) => (await preparing) && record.open(stop.signal));
    const storing = opening.then(async () => (await creating).storeBody(session.signal));
    const settled = Promise.allSettled([preparing, storing]);
    let limitMs = CLOSE_MS;

    session.atEnd(() =>
      withDeadline(options.signal, { ms: limitMs, afterInterruptMs: INTERRUPTED_CLOSE_MS }, async (signal) => {
        onAbort(signal, () => stop.abort(signal.reason));
        await settled;
        await finish(session, await creating, input, signal);
      }).catch((error) => {
        // A record that stays open is still this release's.
        const revision = created && ownHeader(created.history, input)?.revision;
        if (revision) session.journal.append({ type: 'reported', fields: { revision } });
        warn(session, 'This release is not recorded in full', error);
        if (input.occasion === 'install') warnOfOpenInstall(session, address);
      }),
    );

    if (await atMost(OPEN_MS, creating)) {
      limitMs += MS_PER_PART * ((await preparing.catch(() => {}))?.parts ?? 0);
      await atMost(OPEN_MS, opening);
    }
    session.signal.throwIfAborted();
    // The lock is renewed only while the run lasts, and a large body takes longer than it would hold without that.
    await work().finally(async () => {
      if (!session.signal.aborted && !(await atMost(limitMs, settled))) limitMs = OVERDUE_CLOSE_MS;
    });
  }

  return { before: async () => (await atMost(OPEN_MS, reading)) || undefined, around };
}

async function finish(session: Session, record: ReleaseRecord, input: ReleaseInput, signal: AbortSignal) {
  const isRecorded = await record.close(signal);
  const current = currentOf(record.history);
  const revision = (isRecorded ? ownHeader(record.history, input) : current)?.revision;
  const { entries } = session.journal;
  const isBack = current && isGood(current) && (isFullyUndone(entries) || hasOnlyPrepared(entries));
  session.journal.append({
    type: 'reported',
    fields: { revision, ...(!isBack && wayBack(session, record.history)) },
  });
  if (!isRecorded || session.options.signal?.aborted) return;

  const damage = damageWarning(record.history);
  if (damage) session.notice('warning', damage);
  const [unstored] = await Promise.allSettled([record.storeBody(signal)]);
  const [unswept] = await Promise.allSettled([record.sweep(signal)]);
  if (unstored.status === 'rejected')
    warn(
      session,
      `The objects of release ${revision} are not stored, so a rollback to it is impossible`,
      unstored.reason,
    );
  else if (unswept.status === 'rejected') warn(session, 'Older releases could not be deleted', unswept.reason);
}

function warnOfOpenInstall({ journal, notice }: Session, address: HistoryAddress): void {
  if (resultOf(journal.entries).status !== 'success') return;
  notice(
    'warning',
    `The next deploy may take this first one for unfinished, and run the install hooks again. To rule that out, run: ${forgetCommand(address)}`,
  );
}

function warn({ notice }: Session, what: string, error: unknown): void {
  const cause = clauseOf(error);
  const lacksRights = (hasStatus(error, 403) && / cannot \w+ resource /.test(cause)) || cause.includes('may not list');
  const needs = 'History needs get, create and patch on configmaps, and list, create and delete on secrets. ';
  notice('warning', `${what}: ${cause}. ${lacksRights ? needs : ''}To record nothing, pass --history 0.`);
}
