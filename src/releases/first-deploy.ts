import { digObjects, digString } from '../model/json.js';
import type { UnfinishedInstall } from '../plan/hooks/first-deploy.js';
import { isGood, isSameApplication } from './choose.js';
import type { Header } from './header.js';
import { type History, type HistoryAddress, historyName, newestOf } from './history.js';

/** A record that was left open does not show what has been deployed since, so it is believed only for so long. */
const OPEN_RECORD_MS = 24 * 3_600_000;

/** Defined if the history shows that the application began with a first deploy, and has not succeeded since. */
export function unfinishedInstall(history: History, input: Pick<Header, 'sample'>): UnfinishedInstall | undefined {
  const newest = newestOf(history);
  if (!newest?.firstDeploy || isGood(newest) || !isSameApplication(newest, input)) return undefined;
  if (newest.status === 'running')
    return Date.now() - Date.parse(newest.startedAt) < OPEN_RECORD_MS ? { openTasks: newest.tasks } : undefined;
  const times = digObjects(history.configMap, 'metadata', 'managedFields').map((it) => digString(it, 'time') ?? '');
  return { closedAt: times.sort().at(-1) };
}

/** With no history, whatever is live makes the next deploy an upgrade. */
export function forgetCommand(address: HistoryAddress): string {
  return `kubectl --namespace ${address.namespace} delete configmap ${historyName(address)} --ignore-not-found`;
}
