// Finds out what a command that did not succeed has left in the cluster, for its summary.
import { messageOf } from '../../model/errors.js';
import type { Aftermath, Serving } from '../../model/events.js';
import { createReader } from '../../snapshot/reader.js';
import { withDeadline } from '../deadline.js';
import type { Session } from '../session.js';
import { configAftermath, isConfigRestored } from './configuration.js';
import { type History, historiesOf } from './history.js';
import { readWithPods } from './read.js';
import { servingOf, workloadsToRead } from './serving.js';
import { observedOutcome, settledOutcome } from './tasks.js';

const LIMITS = { ms: 2000, afterInterruptMs: 1200 };

/** The reads begin when the run stops, and overlap with every cleanup that is registered after this call. */
export function observeIfStopped(session: Session): void {
  let observing: Promise<void> | undefined;
  session.onStopped(() => {
    observing = withDeadline(session.options.signal, LIMITS, (signal) => observe(session, signal)).catch((error) =>
      session.notice('debug', `The summary is incomplete: ${messageOf(error)}`),
    );
  });
  session.atEnd(() => observing);
}

async function observe(session: Session, signal: AbortSignal): Promise<void> {
  const reader = createReader({ ...session, signal });
  const all = historiesOf(session.journal.entries);
  const workloads = workloadsToRead(all);
  const tasks = all.filter(({ change }) => change.task);
  const changes = [...workloads, ...tasks].map(({ change }) => change);
  // Together they may be worth a list, which the reader then has for each of them.
  reader.lookUp(changes).catch(() => {});
  const read = ({ change }: History) => readWithPods(reader, change, changes.length);
  const record = ({ change }: History, aftermath: Aftermath) =>
    session.journal.append({ type: 'observed', resource: change.ref, aftermath });

  const serving = new Map<History, Serving>();
  await Promise.all([
    ...workloads.map(async (workload) => serving.set(workload, servingOf(workload, await read(workload)))),
    ...tasks.map(async (task) =>
      record(task, { task: settledOutcome(task) ?? observedOutcome(task, await read(task)) }),
    ),
  ]);
  for (const [workload, found] of serving) record(workload, { serving: found });
  for (const history of all) {
    const aftermath = configAftermath(history, all, serving);
    if (aftermath) record(history, aftermath);
    if (isConfigRestored(history, all)) record(history, { configRestored: true });
  }
}
