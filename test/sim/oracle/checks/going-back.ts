import { keyOf } from '../history.js';
import {
  announcedTarget,
  decidedAt,
  isGood,
  isOlder,
  isSameVersion,
  lastingOf,
  mayBeSameVersion,
  releasesBefore,
  rollbacksFrom,
  trustedIn,
} from '../releases.js';
import { changesBy, succeeded } from '../runs.js';
import { isTask, looksEnded } from '../tasks.js';
import { deletionsBy } from './wrong-delete.js';

/** Whether the newest release's objects have had their chance, so that deploying them again would be no way back. */
const hasBeenTried = (newest) => isGood(newest) || (newest.rollback && ['failure', 'timeout'].includes(newest.status));

/** The newest release that a rollback has no reason at all to pass over. */
export function surestTarget(releases) {
  const newest = releases.at(-1);
  return trustedIn(releases).findLast((it) => !(hasBeenTried(newest) && mayBeSameVersion(it, newest)));
}

/** A rollback goes to `--to`, or else to the newest good release that differs and that no rollback has left. */
export function* rollbackTarget({ history, count }, run) {
  const revision = run.command === 'rollback' && announcedTarget(run);
  if (!revision) return;
  const releases = releasesBefore(history, run);
  const [target, newest] = [releases.find((it) => it.revision === revision), releases.at(-1)];
  if (!target) return void (yield `it went to release ${revision}, which is not in the history`);
  if (run.result && run.result.rollbackTo !== revision) yield `it reports release ${run.result.rollbackTo}`;
  if (run.flags.to) {
    count('rollback to --to');
    if (revision !== run.flags.to) yield `it went to release ${revision}, with --to ${run.flags.to}`;
    return;
  }
  count(newest.rollback ? 'rollback after a rollback' : 'rollback to the default target');
  if (!isGood(target)) yield `it went to release ${revision}, which is not good`;
  if (isGood(newest) && isSameVersion(target, newest)) yield `it went to release ${revision}, which runs already`;
  if (isGood(newest) && isOlder(newest, target)) yield `it went forward, to release ${revision}`;
  const better = surestTarget(releases);
  if (better?.revision > revision) yield `it went to release ${revision}, past the good release ${better.revision}`;
  const left = rollbacksFrom(releases, target, isSameVersion).find(
    (it) => isGood(it) && !it.run.flags.to && !mayBeSameVersion(it, target),
  );
  if (left) yield `it went to release ${revision}, which release ${left.revision} had gone back from`;
}

/** A rollback leaves tasks alone, and with --keep-secrets the Secrets that exist. */
export function* rollbackScope({ history, count }, run) {
  if (run.command !== 'rollback') return;
  const changes = changesBy(history, run);
  const started = changes.find(({ type, object }) => type === 'added' && isTask(object));
  if (started) yield `it ran ${started.key}`;
  const pruned = deletionsBy(history, run).find(
    ({ previous, at }) => isTask(previous) && (looksEnded(previous) || at > decidedAt(run)),
  );
  if (pruned) yield `it pruned ${pruned.key}`;
  if (!run.flags.keepSecrets || run.flags.dryRun || !run.source) return;

  count('rollback with --keep-secrets');
  const valuesOf = ({ data }) => JSON.stringify(data);
  for (const { key, type, object, previous } of changes.filter(({ object }) => object.kind === 'Secret'))
    if (type === 'deleted' || (previous && valuesOf(previous) !== valuesOf(object))) yield `it did not keep ${key}`;
  const secrets = succeeded(run) ? lastingOf(run.source).filter(({ kind }) => kind === 'Secret') : [];
  for (const key of secrets.map(keyOf))
    if (!history.during(key, run.startedAt, run.endedAt).some(Boolean)) yield `it did not create the missing ${key}`;
}
