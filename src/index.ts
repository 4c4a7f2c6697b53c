import { deploy as startDeploy } from './commands/deploy.js';
import { diff as startDiff } from './commands/diff.js';
import { withCheckedOptions } from './commands/library.js';
import { watch as startWatch } from './commands/watch.js';
import type { ResultEvent } from './model/events.js';
import type { DeployOptions, WatchOptions } from './options/options.js';

export type { DavitEvent, ResourceResult, ResultEvent } from './model/events.js';
export type { DeployOptions, WatchOptions };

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
