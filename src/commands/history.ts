import type { Host } from '../engine/host.js';
import { readLockState } from '../engine/lock/state.js';
import { runCommand } from '../engine/run.js';
import type { ResultEvent } from '../model/events.js';
import type { HistoryOptions } from '../options/release-options.js';
import { currentOf } from '../releases/choose.js';
import { newestOf, releasesOf } from '../releases/history.js';
import { connectToSet, noHistory } from './prepare/find-set.js';

export function history(options: HistoryOptions, host?: Host): Promise<ResultEvent> {
  return runCommand(
    'history',
    options,
    async (run) => {
      const [found] = await connectToSet(run, async () => {});
      const { session, set, history } = found;
      if (history.headers.length === 0) run.notice('info', noHistory(found));
      const isOpen = history.headers.some(({ status }) => status === 'running');
      const lock = isOpen ? await readLockState(session) : {};
      if (!lock && newestOf(history)?.status === 'running')
        run.notice('warning', 'The lock cannot be read, so the release shown as running may have been interrupted.');
      const fields = { set, releases: releasesOf(history, lock), revision: currentOf(history)?.revision };
      run.journal.append({ type: 'reported', fields });
    },
    host,
  );
}
