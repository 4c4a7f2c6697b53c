import { HELM, isClaimedByHelm, isHelmRecord } from '../../helm.js';
import { isTaskPart, isWorkloadPart, keyOfPart } from '../../story/story.js';
import { keyOf } from '../history.js';
import { isLeaving, lifeOf } from '../objects.js';
import { decidedAt } from '../releases.js';
import { changesBy, passOf, phaseTime, succeeded, takesOver } from '../runs.js';

/** Helm's records go only when all else is done, after a copy has been made, and oldest first. */
export function* earlyRetirement({ history, count }, run) {
  const deletions = history.helmRecords.filter(({ type, actor }) => type === 'deleted' && actor === run.name);
  const [first] = deletions;
  if (!first) return;
  count(succeeded(run) ? 'takeover' : "takeover stopped among Helm's records");
  const what = `it deleted ${first.key}`;
  if (!takesOver(run)) yield `${what}, and was not asked to`;
  const unproven = run.parts.find((it) => (isTaskPart(it) || isWorkloadPart(it)) && !(passOf(run, it)?.at <= first.at));
  if (unproven) yield `${what} before ${keyOfPart(unproven)} had passed`;
  const late = changesBy(history, run).find(({ index, key }) => index >= first.index && key !== 'ConfigMap/shop');
  if (late) yield `${what} before it changed ${late.key}`;
  if (phaseTime(run, 'rollback')) yield `${what}, and rolled back`;
  const isCopy = ({ object, at }) => !isHelmRecord(object) && at <= first.at;
  if (history.helmRecords.findLast(isCopy)?.type !== 'added') yield `${what}, and had made no copy`;
  for (const { key, at } of deletions) {
    const older = history.helmRecordsAt(at).find((it) => keyOf(it) < key);
    if (older) yield `it deleted ${key} before ${keyOf(older)}`;
  }
}

/** After a takeover, Helm has no record and no object. orphan.ts sees to what the chart has dropped. */
export function* unfinishedTakeover({ history }, run) {
  if (!takesOver(run) || !succeeded(run)) return;
  const doneAt = history.helmRecords.findLast(({ actor }) => actor === run.name)?.at ?? decidedAt(run);
  for (const record of history.helmRecordsAt(doneAt)) yield `it succeeded, and left ${keyOf(record)}`;
  for (const object of history.allAt(run.endedAt))
    if (isClaimedByHelm(object) && !isLeaving(object) && lifeOf(history, object)[0].actor === HELM)
      yield `it succeeded, and Helm still claims ${keyOf(object)}`;
}
