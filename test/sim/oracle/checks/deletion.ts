import { keyOf } from '../history.js';
import { isLeaving } from '../objects.js';
import { currentIn, inputOf, recordAt, recordChangesOf, releasesBefore } from '../releases.js';
import { changesBy, setOf, succeeded } from '../runs.js';
import { isTask } from '../tasks.js';
import { deletionsBy } from './wrong-delete.js';

/** The reasons for which no later delete would take an object either. */
const LET_GO = ['KeepMarker', 'Claimed', 'CopiedAnnotation'];

/** Whether a delete has to spare an object, because its set has never claimed more than its current release. */
export function isBeyondRelease(history, run, object): boolean {
  if (run.command !== 'delete' || setOf(run) === 'inventory') return false;
  const { run: current } = currentIn(releasesBefore(history, run)) ?? {};
  return current?.flags.prune === false && !inputOf(current).manifests.some((it) => keyOf(it) === keyOf(object));
}

/** A delete waits until what it has deleted is gone, with its pods, and removes the history last. */
export function* deletion({ history, count }, run) {
  if (run.command !== 'delete' || run.flags.dryRun) return;
  const deleted = deletionsBy(history, run);
  for (const { key, previous } of deleted)
    if (!isTask(previous) && isBeyondRelease(history, run, previous))
      yield `it deleted ${key}, which its --no-prune release does not have`;

  const forgotten = recordChangesOf(history, run).find(({ actor }) => actor === run.name);
  const doneAt = forgotten?.at ?? (succeeded(run) ? run.endedAt : undefined);
  if (doneAt === undefined) return;
  const late = forgotten && changesBy(history, run).find(({ index }) => index >= forgotten.index);
  if (late) yield `it changed ${late.key} after it had begun to remove the history`;
  for (const { key, object } of deleted) {
    const live = history.at(key, doneAt);
    const isItsPod = ({ metadata }) =>
      /^(Deployment|DaemonSet)/.test(key) && metadata.labels?.app === object.metadata.name;
    const left = live && isLeaving(live) ? live : history.allAt(doneAt, 'Pod').find(isItsPod);
    if (left) yield `it was done with the set while ${keyOf(left)} was still there`;
  }
  if (!succeeded(run)) return;

  count(deleted.length > 0 ? 'set deleted' : 'set deleted again');
  const { configMap, secrets } = recordAt(history, run, run.endedAt);
  // Without its history, the next delete would take the set for the whole namespace, or for another set.
  const hasRest = run.events.some(({ action, reason }) => action === 'prune-skipped' && !LET_GO.includes(reason));
  const hasOthers = history.records.length > recordChangesOf(history, run).length;
  const mayStay =
    (hasRest && (setOf(run) === 'selector' || (setOf(run) === 'namespace' && hasOthers))) ||
    history.allAt(run.endedAt).some((it) => isBeyondRelease(history, run, it));
  if ((configMap || secrets.length > 0) && !mayStay) yield 'it succeeded, and left the history';
  const hasSkipped = run.events.some(({ action }) => action === 'prune-skipped');
  if (setOf(run) === 'inventory' && !hasSkipped && history.at('ConfigMap/shop', run.endedAt))
    yield 'it succeeded, and left the inventory';
}
