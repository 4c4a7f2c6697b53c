import { isDeepStrictEqual } from 'node:util';
import { isClaimedByHelm } from '../../helm.js';
import { isTaskPart } from '../../story/story.js';
import { stepsOf } from '../canary.js';
import { keyOf } from '../history.js';
import { changesBy, changesSet, isPreview, isRefused, isUndisturbed, keyOfRef, succeeded, takesOver } from '../runs.js';
import { isTask, unfinishedAt } from '../tasks.js';
import { restartsBy } from './configuration.js';
import { deletionsBy } from './wrong-delete.js';

/** What `diff` or `--dry-run` says is what the next run does to the cluster, unless the cluster moved in between. */
export function* diffPredicts({ history, count }, run) {
  const diff = history.runs.find(({ name }) => name === run.name.replace(run.command, 'diff'));
  if (!changesSet(run) || !diff || !isPreview(diff) || !isUndisturbed(history, run)) return;
  const validatedAt = run.events.find(({ type, state }) => type === 'phase' && state !== 'started').at;
  const hasMoved = history.changes.some(
    ({ at, key }) => at >= diff.startedAt && at < validatedAt && !/^Lease/.test(key),
  );
  if (hasMoved || unfinishedAt(history, diff.startedAt, run.name).length > 0) return;

  if (!succeeded(diff) && succeeded(run)) yield 'diff failed, and the deploy succeeded';
  if (!succeeded(diff) || !succeeded(run)) return;
  count(`diff compared with its ${run.command}`);
  if (diff.result.rollbackTo !== run.result.rollbackTo) yield `diff was for release ${diff.result.rollbackTo}`;
  const stem = ({ kind, name }) =>
    `${kind}/${run.parts.find((it) => it.kind === kind && it.name.endsWith('-') && name.startsWith(it.name))?.name ?? name.replace(/(-canary(-\d)?)-\w{5}$/, '$1')}`;
  const describe = ({ action, reason, resource }) =>
    action.startsWith('prune')
      ? `${reason === 'Terminating' ? 'pruned' : action} ${keyOfRef(resource)}`
      : `${action === 'unchanged' ? 'keep' : 'write'} ${stem(resource)}`;
  // What was terminating already may be gone by the time of the deploy.
  const leaving = diff.events.filter(({ reason }) => reason === 'Terminating').map((it) => keyOfRef(it.resource));
  const said = (it, type) =>
    new Set(
      it.events.filter((event) => event.type === type && !leaving.includes(keyOfRef(event.resource))).map(describe),
    );
  const [predicted, done] = [said(diff, 'change'), said(run, 'action')];
  const isRescaled = history.changes.some(({ at, actor }) => at >= run.startedAt && actor === 'controller:autoscaler');
  for (const line of predicted) if (!done.has(line)) yield `diff said "${line}", and the deploy did not do that`;
  for (const line of done) if (!predicted.has(line) && !isRescaled) yield `diff did not say "${line}"`;

  const sizes = (it, state) =>
    stepsOf(it, state).map(({ shares }) => shares.map(({ twin, pods }) => `${twin}=${pods}`));
  const [planned, taken] = [sizes(diff, 'planned'), sizes(run, 'started')];
  if (taken.length > 0) count('canary compared with its diff');
  if (isRescaled ? planned.length !== taken.length : !isDeepStrictEqual(planned, taken))
    yield `diff has the steps [${planned}], and the deploy [${taken}]`;

  const restarts = diff.events.filter(({ type, reason }) => type === 'change' && reason === 'ConfigChanged');
  const [announced, made] = [
    restarts.map((it) => keyOfRef(it.resource)),
    restartsBy(history, run).map(({ key }) => key),
  ];
  if (made.length > 0) count('restart compared with its diff');
  if (`${announced.sort()}` !== `${made.sort()}`) yield `diff restarts [${announced}], and the deploy [${made}]`;
  const warnings = diff.events.filter(({ level }) => level === 'warning');
  for (const stale of run.result.resources.filter(({ reason }) => reason === 'StaleConfig')) {
    if (!warnings.some(({ resource }) => resource && keyOfRef(resource) === keyOfRef(stale)))
      yield `diff did not warn that ${keyOfRef(stale)} keeps old values`;
  }
}

/** A plan is not refused if only controllers have acted since its diff. No flaw of the release excuses that. */
export function* reviewHolds({ history, count }, run) {
  if (!run.isReviewed) return;
  if (!isRefused(run)) return void count('deploy held to its plan');
  const diff = history.runs.find(({ name }) => name === run.name.replace('deploy', 'diff'));
  // The end of an earlier task frees what it used, which is then one more prune.
  const freesConfig = history.changes.some(
    ({ at, key }) => at >= diff.startedAt && at <= run.endedAt && /^(Pod|Job)\//.test(key),
  );
  const unexplained = run.result.errors
    .slice(0, -1)
    .find(({ message }) => !freesConfig || !/would prune it/.test(message));
  if (unexplained) yield unexplained.message;
}

/** An object that a deploy calls unchanged is not written, and what it deletes is reported. */
export function* truthfulActions({ history }, run) {
  if (!succeeded(run) || run.faults.length > 0) return;
  const actions = run.events.filter(({ type }) => type === 'action');
  const of = (key) => actions.filter(({ resource }) => keyOfRef(resource) === key);
  for (const { key, object, previous } of changesBy(history, run)) {
    if (takesOver(run) && isHandOver(previous, object)) continue;
    const isUnreported = of(key).every(
      ({ action, reason }) => action === 'unchanged' || (action === 'prune-skipped' && reason !== 'Terminating'),
    );
    if (isUnreported && !isTask(object) && key !== 'ConfigMap/shop') yield `it changed ${key}, and did not say so`;
  }
}

/** Only the object's owner changes, which the notice of the takeover has said. */
function isHandOver(previous, object): boolean {
  const contentOf = ({ data, spec, metadata }) => [data, spec, metadata.labels];
  if (!previous || !isClaimedByHelm(previous) || isClaimedByHelm(object)) return false;
  return isDeepStrictEqual(contentOf(previous), contentOf(object));
}

/** The second of two calm deploys writes nothing but its tasks, and prunes only what the first had to skip. */
export function* convergence({ history, count }, run) {
  const first = history.runs.findLast(({ name }) => name.startsWith('converge'));
  if (run !== first && run.name !== 'repeat') return;
  if (!succeeded(run)) return void (yield `a calm deploy of a good release ended in ${run.result.status}`);
  if (run === first) return;

  count('repeated deploy');
  const skipped = first.events.filter(({ action }) => action === 'prune-skipped').map((it) => keyOfRef(it.resource));
  const pruned = deletionsBy(history, run).map(({ key }) => key);
  const reruns = run.parts.filter((part) => isTaskPart(part) && !part.onChange);
  const isRerun = ({ kind, name }) => reruns.some((it) => it.kind === kind && name.startsWith(it.name));
  const hasOtherHooks = `${first.skipped.map(keyOf)}` !== `${run.skipped.map(keyOf)}`;
  const listChanges = pruned.length > 0 || hasOtherHooks || reruns.some(({ name }) => name.endsWith('-'));
  for (const write of run.writes) {
    const key = keyOfRef(write);
    const isExpected =
      write.kind === 'Lease' ||
      isRerun(write) ||
      (write.verb === 'delete' && skipped.includes(key)) ||
      (key === 'ConfigMap/shop' && listChanges);
    if (!isExpected) yield `the same deploy again sent a ${write.verb} of ${key}`;
  }
}
