import { HELM, isClaimedByHelm } from '../../helm.js';
import { isTaskPart, keyOfPart } from '../../story/story.js';
import { keyOf } from '../history.js';
import { isInstallOnly, saidNothingRuns } from '../hooks.js';
import { isLeaving, lifeOf } from '../objects.js';
import { decidedAt } from '../releases.js';
import { changesBy, deploys, deploysOf, hasSoundRecord, setOf, succeeded } from '../runs.js';
import { hasSucceeded, isTask } from '../tasks.js';
import { hasDoneAll } from './record.js';

const installHooksOf = (history, run) =>
  changesBy(history, run).filter(({ type, object }) => type === 'added' && isInstallOnly(object));

/** No install hook starts while anything is live of a deploy that has succeeded, or of Helm's release. */
export function* seedOnLiveApplication({ history, count }, run) {
  if (!deploys(run)) return;
  const time = decidedAt(run);
  const declares = (key) => run.manifests.some((it) => keyOf(it) === key);
  const running = run.manifests.find((it) => it.kind === 'Deployment' && history.at(keyOf(it), time));
  if (running && saidNothingRuns(run)) yield `it said that no workload is live, and ${keyOf(running)} is`;
  const earlier = deploysOf(history).filter((it) => it.endedAt <= time);
  const liveOf = (good) => {
    // Under another name, what another set has, or a delete or --no-prune has let go, looks like a neighbour's.
    const isLetGo = earlier.some((it) => it.command === 'delete' && it.endedAt > good.startedAt);
    const seesAll = setOf(good) === setOf(run) && !isLetGo && (run.flags.inventory || run.flags.prune !== false);
    const keys = good.parts.flatMap((part) => (isTaskPart(part) ? [] : keyOfPart(part)));
    return keys.filter((key) => seesAll || declares(key)).map((key) => history.at(key, good.endedAt));
  };
  const helms = history.helmRecordsAt(time).length > 0 ? history.allAt(0).filter(isClaimedByHelm) : [];
  const sign = [...earlier.filter(succeeded).flatMap(liveOf), ...helms].find((object) => {
    const live = object && history.at(keyOf(object), time);
    return live && live.metadata.uid === object.metadata.uid && !isLeaving(live);
  });
  if (!sign) return;
  if (run.skipped?.some(isInstallOnly)) count('install hook skipped on a live application');
  const [started] = installHooksOf(history, run);
  if (started) yield `it started ${started.key}, and ${keyOf(sign)} is live`;
}

/** A deploy that is surely the first to succeed has run every install hook. */
export function* missedInstallHook({ history, count }, run) {
  if (run.command !== 'deploy' || !succeeded(run)) return;
  if (deploysOf(history).some(({ flags, startedAt }) => flags.tasks === false && startedAt <= run.endedAt)) return;
  const hooks = [...run.manifests, ...(run.skipped ?? [])].filter(isInstallOnly);
  const attempts = deploysOf(history).filter((it) => it !== run && changesBy(history, it)[0]?.at < decidedAt(run));
  if (hooks.length === 0 || !isSurelyFirst(history, run, attempts)) return;
  count(attempts.length > 0 ? 'first deploy that succeeded on a retry' : 'first deploy with install hooks');
  // An attempt that left its record open may have run them all, and then they must not run again.
  const started = [...attempts.filter(({ signal }) => signal), run].flatMap((it) => installHooksOf(history, it));
  for (const key of hooks.map(keyOf))
    if (!started.some((it) => it.key === key && hasSucceeded(history, it.object, run.endedAt)))
      yield `it is the first deploy to succeed, and did not run ${key}`;
}

/** In any doubt, a deploy has to count as an upgrade. */
function isSurelyFirst(history, run, attempts): boolean {
  const all = [...attempts, run];
  const mayBeMember = (object) => {
    const [{ actor }] = lifeOf(history, object);
    const isApplied = actor === 'neighbour' && object.metadata.annotations && setOf(run) !== 'inventory';
    return !isTask(object) && (isApplied || actor === HELM || actor === 'person');
  };
  if (all.some((it) => history.allAt(decidedAt(it)).some(mayBeMember))) return false;
  if (all.some(({ faults }) => faults.some(({ what }) => what === 'unreachable'))) return false;
  const isOnRecord = (it) =>
    it.command === 'deploy' &&
    setOf(it) === setOf(run) &&
    it.flags.history !== 0 &&
    (it.flags.inventory || it.flags.prune !== false) &&
    hasSoundRecord(it);
  return attempts.length === 0 || (all.every(isOnRecord) && !attempts.some(hasDoneAll));
}
