import { digObjects, digString } from '../model/json.js';
import type { UnfinishedInstall } from '../plan/hooks/first-deploy.js';
import { isGood, isSameApplication } from './choose.js';
import type { Header } from './header.js';
import { type History, newestOf } from './history.js';

/** Defined if the history shows that the application began with a first deploy, and has not succeeded since. */
export function unfinishedInstall(history: History, input: Pick<Header, 'sample'>): UnfinishedInstall | undefined {
  const newest = newestOf(history);
  if (!newest?.firstDeploy || isGood(newest) || !isSameApplication(newest, input)) return undefined;
  const times = digObjects(history.configMap, 'metadata', 'managedFields').map((it) => digString(it, 'time') ?? '');
  return { closedAt: newest.status === 'running' ? undefined : times.sort().at(-1) };
}
