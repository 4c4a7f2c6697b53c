import { deleteSet as startDelete } from './commands/delete.js';
import { deploy as startDeploy } from './commands/deploy.js';
import { diff as startDiff } from './commands/diff.js';
import { history as startHistory } from './commands/history.js';
import { withCheckedOptions } from './commands/library.js';
import { rollback as startRollback } from './commands/rollback.js';
import { status as startStatus } from './commands/status.js';
import { watch as startWatch } from './commands/watch.js';
import type { ResultEvent } from './model/events.js';
import type { DeployOptions, WatchOptions } from './options/options.js';
import type { DeleteOptions, HistoryOptions, RollbackOptions } from './options/release-options.js';

export type { DavitEvent, ResourceResult, ResultEvent } from './model/events.js';
export type { Release } from './model/release.js';
export type { DeleteOptions, DeployOptions, HistoryOptions, RollbackOptions, WatchOptions };

/** Deploys a set of manifests to a namespace. The promise also resolves if the deploy fails, so check `status`. */
export function deploy(options: DeployOptions): Promise<ResultEvent> {
  return withCheckedOptions('deploy', options, startDeploy);
}

/** Emits a `change` event for each object, with what `deploy` would do given the same options. Writes nothing. */
export function diff(options: DeployOptions): Promise<ResultEvent> {
  return withCheckedOptions('diff', options, startDiff);
}

/** Waits for objects that another tool applied, with the same health checks as `deploy`. Writes nothing. */
export function watch(options: WatchOptions): Promise<ResultEvent> {
  return withCheckedOptions('watch', options, startWatch);
}

/** Lists a set's releases in `releases`, oldest first. Writes nothing. */
export function history(options: HistoryOptions): Promise<ResultEvent> {
  return withCheckedOptions('history', options, startHistory);
}

/** Reports the current release, the lock, and each object's health and drift. It does not wait, and writes nothing. */
export function status(options: HistoryOptions): Promise<ResultEvent> {
  return withCheckedOptions('status', options, startStatus);
}

/** Deploys a stored release again, and records that as a new one. It runs no task. */
export function rollback(options: RollbackOptions): Promise<ResultEvent> {
  return withCheckedOptions('rollback', options, startRollback);
}

/** Deletes a whole set, and then its history. It deletes nothing without `yes: true`. */
export function deleteSet(options: DeleteOptions): Promise<ResultEvent> {
  return withCheckedOptions('delete', options, startDelete);
}
