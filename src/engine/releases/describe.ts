// A release's header, from the plan before the deploy and from the journal after it.
import type { Action, ResourceResult } from '../../model/events.js';
import { describeRef, refOf } from '../../model/object.js';
import type { Release } from '../../model/release.js';
import { startsTask } from '../../plan/change.js';
import type { Plan } from '../../plan/plan.js';
import { updatesIn } from '../../plan/rollback.js';
import { runsOnce } from '../../plan/rollback-scope.js';
import type { Body } from '../../releases/body.js';
import { optionsToStore } from '../../releases/stored-options.js';
import { imagesOf } from '../../workloads/images.js';
import { podSpecOf } from '../../workloads/pod-spec.js';
import { type History, historiesOf } from '../aftermath/history.js';
import { authorOf, commitOf, jobUrlOf } from '../ci.js';
import { appliedObjects, isPastPredeploy, type JournalEntry } from '../journal.js';
import { resultOf } from '../result.js';
import type { Run } from '../run.js';

type Description = Omit<Release, 'revision' | 'stored'>;

const NO_WRITE: Action[] = ['unchanged', 'not-attempted', 'prune-skipped'];

export function describeStart({ command, options, settings, host: { env } }: Run, { changes }: Plan): Description {
  const lasting = changes.filter(({ task }) => !task);
  const ordered = [...lasting.filter(({ action }) => action !== 'keep'), ...lasting, ...changes];
  const starting = changes.filter(
    (change) => startsTask(change) || (change.object && runsOnce(change.object) && /create$/.test(change.action)),
  );
  return {
    status: 'running',
    startedAt: new Date().toISOString(),
    by: authorOf(env),
    jobUrl: jobUrlOf(env),
    sha: commitOf(command, options, env),
    images: [...new Set(ordered.flatMap(({ object }) => (object ? imagesOf(object) : [])))],
    tasks: starting.map(({ ref }) => describeRef(ref)),
    options: optionsToStore({ ...options, inventory: settings.inventory }),
  };
}

/**
 * Names that the application is likely to keep: those of its workloads, if it has any. Defined only where applications
 * may share a history, which is under --no-prune without an inventory.
 */
export function sampleOf(objects: Body['objects'], { prune, inventory }: Run['settings']): string[] | undefined {
  if (prune || inventory) return undefined;
  const lasting = objects.filter((object) => !runsOnce(object));
  const workloads = lasting.filter((object) => podSpecOf(object));
  return (workloads.length > 0 ? workloads : lasting).map((object) => describeRef(refOf(object))).sort();
}

/** It has no message, because that could quote a secret that the masker does not know. */
export function describeEnd(start: Description, entries: readonly JournalEntry[]) {
  const { status, resources } = resultOf(entries);
  const written = new Set(resources.filter(isWritten).map(describeRef));
  const failed = resources.find(({ action, verdict = '' }) => action === 'failed' || /failed|timed-out/.test(verdict));
  const end = {
    status,
    endedAt: new Date().toISOString(),
    tasks: start.tasks.filter((task) => written.has(task)),
    failure: failed && { resource: describeRef(failed), reason: failed.reason },
    restoredTo: entries.findLast((entry) => entry.type === 'restored')?.revision,
  } satisfies Partial<Description>;
  const hasRestored = entries.some((entry) => entry.type === 'sending' && entry.phase === 'rollback');
  return { end, hasWritten: written.size > 0 || hasRestored };
}

function isWritten({ action }: ResourceResult): boolean {
  return !NO_WRITE.includes(action);
}

/** Whether `--rollback-on-failure` has left nothing of the deploy but its tasks. */
export function isFullyUndone(entries: readonly JournalEntry[]): boolean {
  const isUndone = ({ change, result }: History) => change.task || !isWritten(result) || result.rolledBack;
  return entries.some(({ type }) => type === 'restored') && historiesOf(entries).every(isUndone);
}

/** Whether the deploy has not got past `predeploy` and its canary, and has changed no object that existed. */
export function hasOnlyPrepared(entries: readonly JournalEntry[]): boolean {
  return !isPastPredeploy(entries) && updatesIn([...appliedObjects(entries).values()]).length === 0;
}
