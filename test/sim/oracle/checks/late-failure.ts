import { isWorkloadPart, keyOfPart } from '../../story/story.js';
import { keyOf } from '../history.js';
import { lifeOf } from '../objects.js';
import { isCurrent, isOnLostNode, mishapsOf } from '../pods.js';
import { isBlinded, keyOfRef, passOf, phaseTime, stalenessOf, succeeded } from '../runs.js';
import { deletionsBy } from './wrong-delete.js';

/** A workload that fails after its verdict stops the deploy, and `--stable-for` gives it the time to. */
export function* lateFailure({ history, count }, run) {
  const passed = run.parts.filter((part) => isWorkloadPart(part) && !part.paused && passOf(run, part));
  if (passed.length === 0) return;
  const { stableForMs = 0 } = run.flags;
  const stableAt = Math.max(...passed.map((part) => passOf(run, part).at)) + stableForMs;
  const commitments = commitmentsOf(history, run);

  const hasPods = passed.some((part) => passOf(run, part).verdict === 'ready' && part.replicas !== 0);
  if (stableForMs && hasPods && commitments.length > 0) {
    count(`${run.command}: stayed stable`);
    const early = commitments.find(({ at }) => at < stableAt);
    if (early) yield `it ${early.what} ${stableAt - early.at} ms before --stable-for was over`;
  }
  if (isBlinded(run)) return;

  for (const part of passed) {
    const mishaps = mishapsOf(history, part).filter(({ at }) => at > passOf(run, part).at && at <= run.endedAt);
    const isWatched = ({ at }) => stableForMs > 0 && at < stableAt - stalenessOf(run);
    const isNew = (pod) => lifeOf(history, pod)[0].at >= run.startedAt;
    // The documented limit: the last look excuses one early crash of a pod that came after the verdict.
    const isExcused = ({ pod, at }) => {
      const bornAt = lifeOf(history, pod)[0].at;
      const isOnly = mishaps.filter((it) => it.what === 'crash' && keyOf(it.pod) === keyOf(pod)).length === 1;
      return bornAt > passOf(run, part).at && at - bornAt < 30_000 && isOnly && !isWatched({ at });
    };
    const fatal = mishaps.filter(
      (it) => (it.what === 'crash' && !isExcused(it)) || (it.what === 'unready' && isWatched(it) && isNew(it.pod)),
    );
    if (fatal.length > 0) count(`${run.command}: ${fatal[0].what} after the verdict`);
    for (const { what, at, isLast } of commitments) {
      const ignored = fatal.find(
        (it) =>
          (isLast ? it.at < at - stalenessOf(run) : isWatched(it)) &&
          [it.at, at].every((time) => isCurrent(history, part, it.pod, time) && !isOnLostNode(history, it.pod, time)),
      );
      if (ignored) yield `it ${what} after the ${ignored.what} of ${keyOf(ignored.pod)} of ${keyOfPart(part)}`;
    }
  }
}

/** The steps that rest on the verdicts. A last look comes before those that are `isLast`. */
function commitmentsOf(history, run) {
  const pruned = run.events.filter(({ action }) => action === 'pruned').map(({ resource }) => keyOfRef(resource));
  const prunedFrom = run.flags.pruneEarly ? Infinity : (phaseTime(run, 'prune') ?? Infinity);
  const prune = deletionsBy(history, run).find(({ key, at }) => at >= prunedFrom && pruned.includes(key));
  const task = history.changes.find(
    ({ actor, type, object }) =>
      actor === run.name && type === 'added' && object.metadata.annotations?.['davit/phase'] === 'postdeploy',
  );
  return [
    ...(task ? [{ what: `started ${task.key}`, at: task.at }] : []),
    ...(prune ? [{ what: `pruned ${prune.key}`, at: prune.at, isLast: true }] : []),
    ...(succeeded(run) ? [{ what: 'succeeded', at: run.endedAt, isLast: true }] : []),
  ];
}
