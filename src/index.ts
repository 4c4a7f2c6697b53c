import { deploy as startDeploy } from './commands/deploy.js';
import { diff as startDiff } from './commands/diff.js';
import { withCheckedOptions } from './commands/library.js';
import { watch as startWatch } from './commands/watch.js';
import type { ResultEvent } from './model/events.js';
import type { DeployOptions, WatchOptions } from './options/options.js';

export type { DavitEvent, ResourceResult, ResultEvent } from './model/events.js';
export type { DeployOptions, WatchOptions };

/** Deploys a set of manifests to a namespace. A deploy that fails resolves too: see the result's `status`. */
export function deploy(options: DeployOptions): Promise<ResultEvent> {
  return withCheckedOptions('deploy', options, startDeploy);
}

/** Sends a `change` event for each object, saying what `deploy` would do with the same options. Writes nothing. */
export function diff(options: DeployOptions): Promise<ResultEvent> {
  return withCheckedOptions('diff', options, startDiff);
}

/** Gives `deploy`'s verdicts on objects that something else applied. Writes nothing. */
export function watch(options: WatchOptions): Promise<ResultEvent> {
  return withCheckedOptions('watch', options, startWatch);
}
