// The release that `rollback` deploys, and the options that it does so with.
import { DavitError } from '../model/errors.js';
import { listSome } from '../model/text.js';
import type { RunOptions } from '../options/settings.js';
import type { Notice } from '../plan/plan.js';
import { NO_UNDOING_MIGRATIONS } from '../plan/rollback.js';
import { defaultTarget, headerOf, isGood, originOf, otherApplications } from './choose.js';
import type { Header } from './header.js';
import { type History, lastRevision, newestOf, storedParts } from './history.js';
import { type StoredOptions, storedOptionsOf } from './stored-options.js';

export function rollbackTarget(history: History, to: number | undefined): Header {
  const target = to === undefined ? defaultTarget(history) : headerOf(history, to);
  if (target) return target;
  const last = lastRevision(history);
  if (to !== undefined) {
    const cause = history.damaged.includes(to)
      ? 'has a damaged record'
      : to > last
        ? 'does not exist'
        : 'is no longer kept';
    throw new DavitError(`Release ${to} ${cause}. ${otherTargets(history)}`);
  }
  const cause = newestOf(history)
    ? `There is no good release to go back to from release ${last}${otherApplications(history).length > 0 ? ', apart from those that look like another application' : ''}.`
    : `The record of release ${last} is damaged, so davit cannot tell what runs now.`;
  throw new DavitError(`${cause} ${otherTargets(history)}`);
}

/** The way out, if a rollback cannot go where it was asked to. */
export function otherTargets(history: History, except?: Header): string {
  const stored = history.headers.filter((header) => header !== except && storedParts(history, header)).reverse();
  if (stored.length === 0) return 'Deploy the earlier manifests instead.';
  const choices = stored.map(({ revision, status }) => `${revision} (${status})`);
  return `Pass --to with one of these: ${listSome(choices, 10)}.`;
}

/** The release's own options, without those that contradict what the caller gave. */
export function optionsFor(history: History, target: Header, given: RunOptions): StoredOptions {
  const { inventory: _inventory, selector, ...stored } = storedOptionsOf(target);
  const options: StoredOptions = { ...stored, selector: given.inventory && selector };
  // How much is kept is a choice about the history as it is now.
  options.history = storedOptionsOf(newestOf(history) ?? target).history;
  if (unprunedSince(history, target)) options.prune = false;
  if ((given.timeoutMs ?? given.globalTimeoutMs) !== undefined) options.timeoutMs = options.globalTimeoutMs = undefined;
  if (given.verifyResult === false) options.requireVerified = options.stableForMs = undefined;
  if (given.requireVerified || given.stableForMs) options.verifyResult = true;
  return options;
}

/** A deploy with --no-prune may have added another application, which the older release knows nothing of. */
function unprunedSince({ headers }: History, target: Header): Header | undefined {
  return headers.find(({ revision, options }) => revision > target.revision && options.prune === false);
}

const NO_CANARY = 'A rollback has no canary: it goes to every pod at once.';

export function targetNotices(history: History, target: Header, given: RunOptions): Notice[] {
  const since = history.headers.filter(({ revision }) => revision > originOf(history, target.revision));
  const tasks = since.flatMap(({ revision, tasks }) => tasks.map((task) => `${task} (release ${revision})`));
  const unpruned = given.prune === undefined && target.options.prune !== false && unprunedSince(history, target);
  const warnings = [
    !isGood(target) && `Release ${target.revision} did not succeed when it was deployed.`,
    tasks.length > 0 && `${NO_UNDOING_MIGRATIONS} These tasks have run since: ${listSome(tasks, 10)}.`,
    unpruned && `Release ${unpruned.revision} was deployed with --no-prune, so this rollback prunes nothing either.`,
  ];
  const isBack = given.to === undefined && newestOf(history)?.restoredTo === target.revision;
  const further = isBack ? ' It is running already. To go further back, run this once more.' : '';
  const hadCanary = [target, ...since].some(({ options }) => options.canary !== undefined);
  const commit = target.sha ? `, of commit ${target.sha}` : '';
  return [
    {
      level: 'info',
      message: `Going back to release ${target.revision}${commit}, which ${target.by} deployed.${further}`,
    },
    ...(hadCanary ? [{ level: 'info' as const, message: NO_CANARY }] : []),
    ...warnings.flatMap((message): Notice[] => (message ? [{ level: 'warning', message }] : [])),
  ];
}
