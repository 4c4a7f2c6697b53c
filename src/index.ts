export { deploy } from './deploy/commands/deploy.js';
export { diff } from './deploy/commands/diff.js';
export { watch } from './deploy/commands/watch.js';
export type { DeployOptions, WatchOptions } from './deploy/options.js';
export type { DavitEvent, ResourceResult, ResultEvent } from './model/events.js';
