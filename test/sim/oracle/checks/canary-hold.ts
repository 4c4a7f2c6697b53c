import { isDeepStrictEqual } from 'node:util';
import { isWorkloadPart, keyOfPart } from '../../story/story.js';
import { passedAt, temporariesBy, twinOf } from '../canary.js';
import { keyOf } from '../history.js';
import { saidItIsFirst } from '../hooks.js';
import { isLeaving, podSpecOf, readsOf, uses } from '../objects.js';
import { changesBy, judgedUntil } from '../runs.js';
import { belongsTo } from './wrong-delete.js';

const hasCanary = (run) => run.command === 'deploy' && run.flags.canary && !saidItIsFirst(run);
const writesBy = (history, run) => changesBy(history, run).filter(({ at }) => at <= judgedUntil(run));

/** Until the last step has passed, no workload of the set is written, and no configuration that one reads. */
export function* earlyWrite({ history, count }, run) {
  if (!hasCanary(run) || temporariesBy(history, run).length === 0) return;
  const isOfSet = (it) =>
    run.manifests.some((manifest) => keyOf(manifest) === keyOf(it)) ||
    (run.flags.prune !== false && belongsTo(history, run, it, run.startedAt));
  const running = history.allAt(run.startedAt).filter((it) => isWorkloadPart(it) && isOfSet(it));
  for (const { key, at, object } of writesBy(history, run)) {
    const isRead = (workload) => history.during(keyOf(workload), run.startedAt, at).every((it) => it && uses(it, key));
    if (!isWorkloadPart(object) && !(/^(ConfigMap|Secret)/.test(key) && running.some(isRead))) continue;
    count('running version written in a deploy with a canary');
    if (at < passedAt(run)) yield `it wrote ${key} before its canary had passed`;
  }
}

/** New pods or values reach a Deployment that can run twice only after its twin, and never if they are bad. */
export function* untriedRelease({ history, count }, run) {
  if (!hasCanary(run)) return;
  for (const [i, part] of run.parts.entries()) {
    if (part.kind !== 'Deployment') continue;
    const spec = podSpecOf(run.manifests[i]);
    const twin = twinOf(history, run, part.name);
    const isBad = part.flaw || run.checks.some(({ flaw }) => flaw);
    if (twin && isBad) count('bad release that met a canary');
    const change = writesBy(history, run).find((it) => reaches(history, it, part, spec));
    if (!change || !canRunTwice(history, run, part, spec, change)) continue;
    if (!twin) yield `it wrote ${change.key}, and ${keyOfPart(part)} had no twin`;
    else if (isBad) yield `it wrote ${change.key} of a bad release`;
  }
}

function reaches(history, { key, type, previous, object, at }, part, spec): boolean {
  if (type !== 'modified') return false;
  if (key === keyOfPart(part)) return !isDeepStrictEqual(previous.spec.template, object.spec.template);
  const live = history.at(keyOfPart(part), at);
  if (!live || !uses(live, key)) return false;
  const valuesOf = ({ data }, read) => (read.key ? data?.[read.key] : data);
  return readsOf(spec).some(
    (it) => it.source === key && !isDeepStrictEqual(valuesOf(previous, it), valuesOf(object, it)),
  );
}

/** What a person changes after the plan is put back without a canary. */
function canRunTwice(history, run, part, spec, { key, at }): boolean {
  const versions = history.during(keyOfPart(part), run.startedAt, at);
  const isServing = (it) => it && !isLeaving(it) && !it.spec.paused && it.spec.replicas > 0;
  const hasClaim = spec.volumes?.some(({ persistentVolumeClaim }) => persistentVolumeClaim);
  const hasDrifted = history
    .changesOf(key)
    .some((it) => it.actor === 'person' && it.at >= run.startedAt && it.at <= at);
  return versions.every(isServing) && !part.paused && part.replicas !== 0 && !hasClaim && !hasDrifted;
}
