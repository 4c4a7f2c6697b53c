import { isDeepStrictEqual } from 'node:util';
import { FATAL } from '../../story/manifests.js';
import { isWorkloadPart, keyOfPart } from '../../story/story.js';
import { keyOf } from '../history.js';
import { podSpecOf, readsOf } from '../objects.js';
import { containerOf, isCurrent, isOnLostNode, podsOf } from '../pods.js';
import { changesBy, deploys, deploysOf, judgedUntil, passOf, phaseTime, stalenessOf, succeeded } from '../runs.js';

const asksForRestart = (run, part) => part.restarts ?? Boolean(run.flags.restartOnConfigChange);
const valuesOf = (object, { key }) => (key ? [object?.data?.[key]] : object?.data);
const differ = (a, b, read) => !isDeepStrictEqual(valuesOf(a, read), valuesOf(b, read));

/** What a workload of this run reads from the release's own ConfigMaps and Secrets, with the manifest of each. */
function declaredReads(run, part) {
  return readsOf(podSpecOf(run.manifests[run.parts.indexOf(part)])).flatMap((read) => {
    const manifest = run.manifests.find((it) => keyOf(it) === read.source);
    return manifest ? { ...read, manifest } : [];
  });
}

/** The changes to the values that are read, by anyone. */
function valueChanges(history, read) {
  return history.changesOf(read.source).filter(({ previous, object }) => previous && differ(previous, object, read));
}

/** The pods whose container started before a change, with other values than it wrote. */
function podsThatMissed(history, part, read, change, time: number) {
  return podsOf(history, part, time).filter((pod) => {
    const container = containerOf(history, pod, time);
    const isRunning = container?.stoppedAt > time && container.index <= change.index;
    const readsIt = readsOf(pod.spec).some(({ source }) => source === read.source);
    return isRunning && readsIt && differ(history.before(read.source, container), change.object, read);
  });
}

/** A workload is `ready` only with the values that the deploy wrote, and is called stale only if it may be. */
export function* staleConfiguration({ history, count }, run) {
  if (!deploys(run)) return;
  for (const part of run.parts.filter((it) => isWorkloadPart(it) && passOf(run, it))) {
    const verdict = passOf(run, part);
    const restarts = asksForRestart(run, part);
    const reads = declaredReads(run, part).filter(({ isRefreshed }) => restarts || !isRefreshed);
    if (verdict.reason === 'StaleConfig') {
      count('verdict: StaleConfig');
      if (restarts && !part.paused) yield `${keyOfPart(part)} is stale, although it was to be restarted`;
      // Nothing shows which values a deleted object had.
      const plannedAt = run.events.find(({ type }) => type === 'plan').at;
      const hadPods = [run.startedAt, plannedAt].some((time) => podsOf(history, part, time).length > 0);
      const wasOther = (read) =>
        history
          .during(read.source, run.startedAt, verdict.at)
          .some((it) => (it ? differ(it, read.manifest, read) : hadPods));
      if (!reads.some(wasOther)) yield `${keyOfPart(part)} is stale, and no value that it keeps has changed`;
    }
    if (verdict.verdict !== 'ready') continue;
    for (const read of reads) {
      const change = valueChanges(history, read).findLast(({ at }) => at <= verdict.at);
      if (!change || !(change.actor === run.name || (restarts && owesRestart(history, part, read, change)))) continue;
      count(
        change.actor === run.name ? 'ready with changed values' : 'ready with values that an earlier deploy changed',
      );
      const [pod] = podsThatMissed(history, part, read, change, verdict.at).filter(
        (it) => !isOnLostNode(history, it, verdict.at) && (restarts || !isTakenBack(history, run, part, it)),
      );
      if (pod) yield `${keyOfPart(part)} is ready, and ${keyOf(pod)} has old values of ${read.source}`;
    }
    if (succeeded(run)) yield* survivedFatal(history, run, part, verdict);
  }
}

/** The documented limit: the deploy returns to the template of pods that an unfinished rollout has left running. */
function isTakenBack(history, run, part, pod): boolean {
  const isThere = history.at(keyOf(pod), run.startedAt) !== undefined;
  return isThere && !isCurrent(history, part, pod, run.startedAt);
}

/** An earlier deploy wrote the values that this one declares, and was to restart the workload for them. */
function owesRestart(history, { kind, name }, read, change): boolean {
  const writer = deploysOf(history).find((it) => it.name === change.actor);
  const part = writer?.parts.find((it) => it.kind === kind && it.name === name);
  if (!part || change.at > judgedUntil(writer) || differ(change.object, read.manifest, read)) return false;
  const isSameRead = ({ source, key }) => source === read.source && key === read.key;
  return asksForRestart(writer, part) && declaredReads(writer, part).some(isSameRead);
}

function* survivedFatal(history, run, part, verdict) {
  const isFatal = (object, read) =>
    Object.values(valuesOf(object, read) ?? {}).some((value = '') =>
      (object?.kind === 'Secret' ? Buffer.from(value, 'base64').toString() : value).includes(FATAL),
    );
  const pods = podsOf(history, part, verdict.at);
  const isDoomed = (pod) => {
    const container = containerOf(history, pod, verdict.at - stalenessOf(run));
    const hasCrashed = container?.exitCode === 1 && container === containerOf(history, pod, verdict.at);
    return hasCrashed && readsOf(pod.spec).some((read) => isFatal(history.before(read.source, container), read));
  };
  if (pods.length > 0 && pods.every(isDoomed)) yield `${keyOfPart(part)} is ready, and its pods read a fatal value`;
}

/** The writes of a run that replace a workload's pods and change nothing of what they run. */
export function restartsBy(history, run) {
  return changesBy(history, run).filter(({ type, object, previous, at }) => {
    if (type !== 'modified' || !isWorkloadPart(object) || at > judgedUntil(run)) return false;
    const [before, after] = [previous.spec.template, object.spec.template];
    return isDeepStrictEqual(before.spec, after.spec) && !isDeepStrictEqual(before.metadata, after.metadata);
  });
}

const digestsOf = ({ spec }) => spec.template.metadata.annotations?.['state.davit/config'];

/** A deploy restarts a workload only if it is asked to, and if the values that it reads have changed. */
export function* needlessRestart({ history, count }, run) {
  if (!deploys(run)) return;
  for (const restart of restartsBy(history, run)) {
    const part = run.parts.find((it) => keyOfPart(it) === restart.key);
    count('restart for changed values');
    if (!asksForRestart(run, part)) yield `it restarted ${restart.key}, and was not asked to`;
    // A rollback restores the stamps too, so a restart can be due again.
    if (deploysOf(history).some((it) => phaseTime(it, 'rollback') < restart.at)) continue;
    const templateSince = history
      .changesOf(restart.key)
      .findLast(
        ({ index, actor, previous, object }) =>
          index < restart.index &&
          /^(deploy|rollback|converge|helm)/.test(actor) &&
          (!previous || digestsOf(previous) !== digestsOf(object)),
      );
    const hasChanged = (read) =>
      history
        .changesOf(read.source)
        .some(
          ({ index, previous, object }) =>
            index > templateSince.index && index < restart.index && differ(previous, object, read),
        );
    const reads = run.flags.keepSecrets ? readsOf(podSpecOf(restart.object)) : declaredReads(run, part);
    if (!reads.some(hasChanged)) yield `it restarted ${restart.key}, whose values had not changed`;
  }
}
