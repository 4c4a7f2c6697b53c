import { HELM } from '../../helm.js';
import { isTaskPart } from '../../story/story.js';
import { keyOf } from '../history.js';
import { hasKeepMarker, isLeaving, lifeOf, podSpecOf, triesAsDeclared, usersOf, writersOf } from '../objects.js';
import { changesBy, delayOf, eventsAbout, keyOfRef, phaseTime, setOf, verifies } from '../runs.js';
import {
  attemptsOf,
  completionsOf,
  hasEnded,
  hasSucceeded,
  isRunning,
  isSuspended,
  isTask,
  looksEnded,
} from '../tasks.js';

/** The guards look just before the deletes, and a change within this time may escape them. */
const RACE_MS = 400;

export const deletionsBy = (history, run) =>
  changesBy(history, run).filter(
    ({ type, object, previous }) => previous && !isLeaving(previous) && (type === 'deleted' || isLeaving(object)),
  );

export function* wrongDelete({ history, count }, run) {
  for (const { previous: object, at } of deletionsBy(history, run)) {
    count(`delete: ${object.kind}`);
    const objection = isTask(object)
      ? againstTask(history, run, object, at, count)
      : againstPrune(history, run, object, at);
    if (objection) yield `it deleted ${keyOf(object)}, which ${objection}`;
  }
}

function againstTask(history, run, task, at, count): string | undefined {
  if (writersOf(history, task, at).length === 0) return 'no deploy made';
  if (!hasEnded(history, task, at)) {
    count('delete: unfinished task');
    const onlyFails = attemptsOf(history, task).some(({ exitCode, stoppedAt }) => exitCode !== 0 && stoppedAt <= at);
    if (isSuspended(task)) return 'is suspended';
    if (completionsOf(history, task, at) > 0) return 'has done part of its work';
    const startedAt = attemptsOf(history, task).findLast((it) => it.startedAt <= at)?.startedAt;
    // A status is up to two seconds late, so a crash loop's next attempt may have just begun.
    if (isRunning(history, task, at) && !(onlyFails && at - startedAt < 2000)) return 'is running';
    return onlyFails || cannotStart(history, task, at) ? undefined : 'was about to start';
  }
  if (couldNotBeStopped(history, run, task) && completionsOf(history, task, at) === 0) return undefined;
  const i = run.parts.findIndex(({ kind, name }) => `${kind}/${name}` === keyOf(task));
  if (i < 0) return againstPrune(history, run, task, at);
  const [made, declared] = [lifeOf(history, task)[0].object, run.manifests[i]];
  const isSame = triesAsDeclared(podSpecOf(made), podSpecOf(declared)) && isSameSpec(history, task, run.parts[i]);
  const wasDisturbed = history.actions.some(({ object }) => object.metadata.uid === task.metadata.uid);
  const isDone = isSame && !wasDisturbed && hasSucceeded(history, task, at);
  return run.parts[i].onChange && isDone ? 'has succeeded with this manifest' : undefined;
}

/** A failed task of this set whose sidecar could not be stopped would never end. */
function couldNotBeStopped(history, run, task): boolean {
  const maker = history.runs.find(({ name }) => name === lifeOf(history, task)[0].actor);
  const wasRefused = ({ what, call }) =>
    ['refused-write', 'unreachable'].includes(what) && call.name === task.metadata.name;
  return !looksEnded(task) && setOf(maker) === setOf(run) && run.faults.some(wasRefused);
}

function isSameSpec(history, task, part): boolean {
  const maker = history.runs.find(({ name }) => name === lifeOf(history, task)[0].actor);
  return maker.parts.some((it) => JSON.stringify(it) === JSON.stringify(part));
}

function cannotStart(history, task, at): boolean {
  const isOwn = ({ metadata }) => (metadata.ownerReferences?.[0].uid ?? metadata.uid) === task.metadata.uid;
  const isBlocked = ({ state }) => state.waiting && !/Creating|Initializing/.test(state.waiting.reason);
  const pods = history.allAt(at, 'Pod').filter(isOwn);
  const hasNoImage = podSpecOf(task).containers[0].image.includes('missing');
  return hasNoImage || pods.some((pod) => pod.status.containerStatuses?.some(isBlocked));
}

function againstPrune(history, run, object, at): string | undefined {
  const key = keyOf(object);
  const { flags } = run;
  const lookedAt = Math.min(at - RACE_MS - delayOf(run), (phaseTime(run, 'prune') ?? at) - 1);
  if (run.manifests.some((manifest) => keyOf(manifest) === key)) return 'is in its release';
  if (lifeOf(history, object)[0].actor === run.name) return 'it had just created';
  if (flags.prune === false) return '--no-prune keeps';
  if (!belongsTo(history, run, object, at)) return 'is not of its set';
  if (history.during(key, lookedAt, at).every((it) => it === undefined || hasKeepMarker(it)) && hasKeepMarker(object))
    return 'has a keep marker';
  if (object.kind === 'PersistentVolumeClaim' && !flags.pruneData) return 'holds data';

  // Someone may delete an object a moment before the run does.
  const reported = run.events.filter(({ action }) => action === 'pruned').map(({ resource }) => keyOfRef(resource));
  const going = new Set([...deletionsBy(history, run).map(({ key }) => key), ...reported]);
  const stays = (user) => !going.has(keyOf(user)) && !going.has(`Deployment/${user.metadata.labels?.app}`);
  const earlier = new Set(usersOf(history, key, lookedAt).map(keyOf));
  const user = usersOf(history, key, at).find((it) => earlier.has(keyOf(it)) && stays(it));
  if (user) return `${keyOf(user)} uses`;

  const isAwaited = (part) =>
    isTaskPart(part) ? !(part.postdeploy && flags.pruneEarly) : verifies(run) && !flags.pruneEarly;
  const hasPassed = (part) =>
    eventsAbout(run, 'verdict', part).some((it) => it.at <= at && ['ready', 'unverified'].includes(it.verdict));
  const unproven = run.parts.find(
    (part) => /Pod|Job$|Deployment|DaemonSet/.test(part.kind) && isAwaited(part) && !hasPassed(part),
  );
  return unproven && `has to stay until ${unproven.kind}/${unproven.name} has passed`;
}

export function belongsTo(history, run, object, at): boolean {
  const { name } = object.metadata;
  const set = setOf(run);
  if (lifeOf(history, object)[0].actor === 'neighbour')
    return (name === 'applied' && set === 'namespace') || (name === 'applied-labelled' && set !== 'inventory');
  if (lifeOf(history, object)[0].actor === HELM) return set === 'inventory';
  const writers = writersOf(history, object, at).filter((it) => it !== run);
  if (set === 'inventory') return writers.some((it) => setOf(it) === 'inventory');
  return writers.length > 0 && !object.metadata.annotations?.['config.k8s.io/owning-inventory'];
}
