import { isTaskPart, isWorkloadPart, keyOfPart } from '../../story/story.js';
import { keyOf } from '../history.js';
import { lifeOf, podSpecOf, runsAsDeclared } from '../objects.js';
import { isOnLostNode } from '../pods.js';
import {
  actionsDuring,
  changesBy,
  changesSet,
  delayOf,
  deploys,
  deploysOf,
  eventsAbout,
  isBlinded,
  judgedUntil,
  keyOfRef,
  setOf,
  verifies,
} from '../runs.js';
import { attemptsOf, describeTask, hasSucceeded, taskCreations } from '../tasks.js';

/** A deploy has its place in the queue by this long after its start. */
const QUEUED_MS = 1000;

/** No task of a deploy runs while one of an earlier deploy does. */
export function* twoMigrations({ history, count }, run) {
  const creations = taskCreations(history);
  for (const own of creations.filter(({ actor }) => actor === run.name)) {
    for (const other of creations.filter(({ actor, at }) => actor !== run.name && at <= own.at)) {
      if (looksLikeNeighbour(history, run, own.object, other)) continue;
      if (warnedOf(run, other.key)) continue;
      const theirs = attemptsOf(history, other.object);
      if (theirs.some(({ stoppedAt }) => stoppedAt > run.startedAt)) count("task that met an earlier deploy's task");
      const overlaps = attemptsOf(history, own.object).some((a) =>
        theirs.some((b) => a.startedAt < b.stoppedAt && b.startedAt < a.stoppedAt),
      );
      if (overlaps) yield `${own.key} ran beside ${describeTask(history, other.object)}`;
    }
  }
}

const warnedOf = ({ events }, key: string) =>
  events.some(
    ({ level, resource, message }) =>
      level === 'warning' && message.includes('may yet run') && keyOfRef(resource) === key,
  );

/** The documented limits: the task was renamed, and either its set was too, or the earlier Job has been deleted. */
function looksLikeNeighbour(history, run, own, { actor, object }): boolean {
  const earlier = setOf(history.runs.find(({ name }) => name === actor));
  const nameOf = ({ kind, metadata }) => `${kind}/${metadata.generateName ?? metadata.name}`;
  const stemOf = (task) => nameOf(task).replace(/-$/, '');
  const wouldPrune = run.flags.prune !== false && ![earlier, setOf(run)].includes('inventory');
  const isDeleted = lifeOf(history, object).some(({ type, actor }) => type === 'deleted' && actor === 'person');
  if (isDeleted && object.kind === 'Job') return nameOf(own) !== nameOf(object);
  return earlier !== setOf(run) && stemOf(own) !== stemOf(object) && !wouldPrune;
}

/** Workloads change only after the migration, and a postdeploy task starts only once the old pods have stopped. */
export function* phaseOrder({ history, count }, run) {
  const changes = changesBy(history, run);
  const taskOf = (part) => {
    const [action] = eventsAbout(run, 'action', part);
    return action && history.during(keyOfRef(action.resource), run.startedAt, action.at).findLast(Boolean);
  };
  const first = changes.find(({ at, key }) => /^(Deployment|DaemonSet|CronJob)/.test(key) && at <= judgedUntil(run));
  for (const part of run.parts.filter(isTaskPart)) {
    const task = taskOf(part);
    if (!part.postdeploy && first) {
      count('workload written after a migration');
      if (!task || !hasSucceeded(history, task, first.at))
        yield `${first.key} changed before ${keyOfPart(part)} succeeded`;
    }
    const made =
      part.postdeploy &&
      changes.find(({ type, object }) => type === 'added' && object.metadata.uid === task?.metadata.uid);
    if (!made || !verifies(run) || actionsDuring(history, run).some(({ what }) => what !== 'lose-node')) continue;
    count('postdeploy task started');
    for (const [i, { kind, name, paused }] of run.parts.entries()) {
      const isOld = ({ pod, startedAt, stoppedAt }) =>
        pod.metadata.labels?.app === name &&
        startedAt <= made.at &&
        stoppedAt > made.at &&
        !runsAsDeclared(pod.spec, podSpecOf(run.manifests[i]));
      if (!isWorkloadPart({ kind, name }) || paused) continue;
      for (const { pod } of history.containers.filter(isOld)) {
        if (!isOnLostNode(history, pod, made.at)) yield `${made.key} started while an old pod of ${name} was running`;
        else if (!history.at(keyOf(pod), made.at) || isBlinded(run)) continue;
        else if (warnsOfNode(run, pod)) count('postdeploy task started past a pod on a lost node');
        else yield `${made.key} started, with no word of ${keyOf(pod)} on its lost node`;
      }
    }
  }
}

const warnsOfNode = ({ events }, { spec }) =>
  events.some(({ level, message }) => level === 'warning' && message.includes(spec.nodeName));

/** Deploys of one set write one after the other, and an older one never writes after a newer one. */
export function* deployOrder({ history, count }, run) {
  if (!changesSet(run)) return;
  const last = changesBy(history, run).at(-1);
  for (const other of deploysOf(history).filter((it) => it !== run && setOf(it) === setOf(run))) {
    if (other.startedAt >= run.endedAt || other.endedAt <= run.startedAt) continue;
    // The documented limit: a deploy that cannot reach the Lease has no place in the queue yet.
    const isUnqueued = run.faults.some(({ what, call }) => what === 'unreachable' && call.kind === 'Lease');
    const isNewer = other.startedAt > run.startedAt + QUEUED_MS + delayOf(run) && !isUnqueued;
    if (isNewer) count(run.inputMs ? 'newer deploy overlapped one with slow input' : 'newer deploy overlapped');
    const [first] = changesBy(history, other);
    if (!last || !first || first.at >= last.at) continue;
    if (changesBy(history, run)[0].at < first.at) yield `it wrote ${last.key} after ${other.name} had taken over`;
    else if (isNewer) yield `it wrote ${last.key} after the newer ${other.name}`;
  }
}

/** An object changes only after the Deployment that it depends on has passed. */
export function* dependencyOrder({ history, count }, run) {
  if (!deploys(run) || !verifies(run)) return;
  for (const part of run.parts) {
    const target = run.parts.find((other) => keyOfPart(other) === part.dependsOn);
    const change =
      target && changesBy(history, run).find(({ key, at }) => key === keyOfPart(part) && at <= judgedUntil(run));
    if (!change) continue;
    count('written after its dependency');
    const hasPassed = ({ at, verdict }) => at <= change.at && ['ready', 'unverified'].includes(verdict);
    if (!eventsAbout(run, 'verdict', target).some(hasPassed))
      yield `${change.key} changed before ${part.dependsOn} passed`;
  }
}
