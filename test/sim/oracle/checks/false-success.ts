import { isTaskPart, isWorkloadPart, keyOfPart } from '../../story/story.js';
import { keyOf } from '../history.js';
import { contains, holds, lifeOf, matches, podSpecOf, triesAsDeclared } from '../objects.js';
import {
  changesBy,
  deploys,
  earliestLook,
  eventsAbout,
  keyOfRef,
  overlapping,
  phaseTime,
  stalenessOf,
  succeeded,
  verifies,
} from '../runs.js';
import { hasSucceeded } from '../tasks.js';
import { rolledOut } from './rollout.js';

export function* falseSuccess(context, run) {
  if (!deploys(run) || !succeeded(run)) return;
  for (const [i, part] of run.parts.entries()) {
    const [action] = eventsAbout(run, 'action', part);
    if (!action) yield `${keyOfPart(part)} was never applied`;
    else if (isTaskPart(part)) yield* taskRan(context, run, part, run.manifests[i], action);
    else yield* isApplied(context, run, run.manifests[i], action);
    if (action && isWorkloadPart(part) && verifies(run)) yield* rolledOut(context, run, part, run.manifests[i]);
    if (action && part.kind === 'Widget' && verifies(run)) yield* notStalled(context, run, part);
  }
}

function* isApplied({ history, count }, run, manifest, action) {
  const key = keyOf(manifest);
  const lately = (time) => history.during(key, time - stalenessOf(run), time);
  count('success: object compared with its manifest');
  if (!lately(action.at).some((live) => matches(live, manifest)))
    yield `${key} was not as declared when it was applied`;

  const verifiedAt = phaseTime(run, 'postdeploy', 'succeeded') ?? phaseTime(run, 'rollout', 'succeeded');
  // The documented limit: an object that has passed, and then cannot be read, does not fail the deploy.
  const wasUnreadable = run.faults.some(
    ({ what, call, at }) => what === 'unreachable' && call.kind === manifest.kind && at > action.at,
  );
  if (verifies(run) && !wasUnreadable && lately(verifiedAt ?? action.at).every((live) => !live))
    yield `${key} had been deleted`;

  const others = history.changesOf(key).filter(({ actor, at }) => actor === 'person' && at >= run.startedAt);
  if (others.some(({ at }) => at <= run.endedAt)) return;
  const live = history.at(key, releasedAt(history, run, action));
  if (!matches(live, manifest)) yield `${key} is not as declared at the end`;
  const replicas = manifest.spec?.replicas;
  const isAutoscaled = history.at(`HorizontalPodAutoscaler/${manifest.metadata.name}`, run.endedAt);
  if (live && replicas !== undefined && !isAutoscaled && live.spec.replicas !== replicas)
    yield `${key} has ${live.spec.replicas} replicas, and declares ${replicas}`;
}

/** A slow answer or an outage can keep a run from ending until the next one has begun to write. */
function releasedAt(history, run, action): number {
  const next = overlapping(history, run).flatMap((it) => changesBy(history, it).find(({ at }) => at > action.at) ?? []);
  const lastPhase = run.events.findLast(({ type }) => type === 'phase');
  return Math.min(run.endedAt, lastPhase.at + 1, ...next.map(({ at }) => at - 1));
}

function* notStalled({ history, count }, run, part) {
  const verdict = eventsAbout(run, 'verdict', part).at(-1);
  const versions = history.during(keyOfPart(part), earliestLook(run, part, verdict), verdict.at);
  count('success: custom resource looked at');
  if (versions.every((live) => live && holds(live, 'Stalled'))) yield `${keyOfPart(part)} passed, and was stalled`;
}

function* taskRan({ history, count }, run, part, manifest, action) {
  const key = keyOfRef(action.resource);
  const created = changesBy(history, run).filter(
    ({ type, object }) => type === 'added' && object.kind === part.kind && contains(object.metadata, manifest.metadata),
  );
  if (created.length > (part.twice ? 2 : 1)) yield `${keyOfPart(part)} was run ${created.length} times`;
  if (created.length === 0 && !part.onChange) return void (yield `${key} was not run`);
  const task = created.at(-1)?.object ?? history.during(key, run.startedAt, action.at).findLast(Boolean);
  count(created.length > 0 ? 'success: task ran' : 'success: on-change task skipped');
  if (!task || !triesAsDeclared(podSpecOf(lifeOf(history, task)[0].object), podSpecOf(manifest)))
    yield `${key} has never run with this manifest`;
  else if (!hasSucceeded(history, task, run.endedAt)) yield `${key} has not succeeded`;
}
