import { isExpiry } from '../../canary.js';
import { dependentsOf, goneAt, stepsOf, temporariesBy } from '../canary.js';
import { keyOf } from '../history.js';
import { isLeaving, lifeOf } from '../objects.js';
import { isOnLostNode } from '../pods.js';
import { delayOf, deploysOf, setOf, succeeded } from '../runs.js';

export const EXPIRY_MS = 120_000;

const cannotExpire = ({ events }) => events.some(({ message }) => message?.includes('cannot be made to expire'));

/** A copy that a migration reads does not expire before the first step. */
const isEarly = ({ events }, { metadata }) =>
  events.some(
    ({ type, phases }) =>
      type === 'plan' &&
      phases[0].phase === 'predeploy' &&
      phases[0].resources.some(({ name }) => name === metadata.name),
  );

/** It stays if the run has ended before its migration. */
const isLent = (run, object) =>
  isEarly(run, object) &&
  run.result.resources.some(
    ({ phase, task, verdict }) =>
      phase === 'predeploy' && task && task !== 'not-started' && !['ready', 'failed'].includes(verdict),
  );

/** A run deletes its temporary objects. If it is killed or cut off, the cluster does, or else the next deploy. */
export function* canaryRemains({ history, count }, run) {
  const hasHadItsWay = run.result && run.faults.length === 0;
  for (const { key, object, at } of temporariesBy(history, run)) {
    const left = history.canary.at(key, run.endedAt);
    const isLeft = goneAt(history, object) > run.endedAt && !(left && isLeaving(left));
    // A create that a signal has overtaken lands later.
    if (hasHadItsWay && isLeft && !isLent(run, object) && !(run.signal && at >= run.signal.at))
      yield `it ended, and left ${key}`;
    if (!isLeft) continue;
    count(`left by its deploy, and removed by ${lifeOf(history.canary, object).at(-1).actor.replace(/-\d.*/, '')}`);

    const next = deploysOf(history).find(
      (it) => it.startedAt > run.endedAt && setOf(it) === setOf(run) && succeeded(it) && it.faults.length === 0,
    );
    const stays = next && history.canary.at(key, next.endedAt);
    if (stays?.metadata.uid === object.metadata.uid && !isExpiry(object) && !isLeaving(stays))
      yield `${next.name} did not remove ${key}`;
    if (cannotExpire(run) || (stepsOf(run, 'started').length === 0 && isEarly(run, object))) continue;
    const due = run.endedAt + EXPIRY_MS;
    const late = [object, ...dependentsOf(history, object)].find(
      (it) => goneAt(history, it) > due && !isStranded(history, it, due),
    );
    if (late) yield `${keyOf(late)} outlived it by two minutes`;
  }
}

/** A pod on a lost node cannot go, and neither can an owner that waits for it. */
function isStranded(history, object, time: number): boolean {
  const versions = [object, ...dependentsOf(history, object)].map((it) => history.canary.at(keyOf(it), time));
  return isLeaving(versions[0]) && versions.some((it) => it?.kind === 'Pod' && isOnLostNode(history, it, time));
}

/** Neither another run nor the expiry takes the canary of a deploy that is alive and in touch with the cluster. */
export function* canaryTaken({ history }, run) {
  const lastPhase = run.events.findLast(({ type }) => type === 'phase');
  for (const { key, object } of temporariesBy(history, run)) {
    const { actor, at } =
      lifeOf(history.canary, object).find((it) => it.type === 'deleted' || isLeaving(it.object)) ?? {};
    const other = history.runs.find((it) => it !== run && it.name === actor);
    if (other && setOf(other) !== setOf(run)) yield `${actor}, of another set, deleted ${key}`;
    const isAlive = at < Math.min(lastPhase.at, run.signal?.at ?? Infinity) && delayOf(run) <= 10_000;
    if (isAlive && (other || actor === 'controller:ttl')) yield `${actor} deleted ${key} while it was in use`;
  }
}
