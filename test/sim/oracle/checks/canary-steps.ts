import { hasCanaryName, originOf } from '../../canary.js';
import { isPodOf, stepsOf, temporariesBy, twinOf } from '../canary.js';
import { keyOf } from '../history.js';
import { contains, holds, podSpecOf, readsOf, triesAsDeclared } from '../objects.js';
import { isOnLostNode, mishapsOf, podsOf } from '../pods.js';
import { changesBy, eventsAbout, stalenessOf } from '../runs.js';
import { hasSucceeded, isTask } from '../tasks.js';

/** A step passes once its pods have been ready for its duration, and each check has succeeded at that step. */
export function* unprovenStep({ history, count }, run) {
  for (const passed of stepsOf(run, 'passed')) {
    const { step, shares } = passed;
    const started = stepsOf(run, 'started').find((it) => it.step === step);
    count('canary step passed');
    for (const share of shares) yield* heldSteady(history, run, share, started, passed);
    for (const { kind, name } of run.checks) {
      const task = temporariesBy(history, run).find(
        ({ key, at }) => key.startsWith(`${kind}/${name}`) && at >= started.at && at <= passed.at,
      )?.object;
      count('check of a step that passed');
      if (!task || !hasSucceeded(history.canary, task, passed.at)) yield `step ${step} passed without ${kind}/${name}`;
    }
  }
}

function* heldSteady(history, run, { deployment: part, pods }, started, { step, at }) {
  const twin = twinOf(history, run, part.name);
  if (!twin) return void (yield `step ${step} passed, and Deployment/${part.name} had no twin`);
  const isOwn = isPodOf(history, twin);
  const isUp = (time) =>
    podsOf(history.canary, part, time).filter((it) => isOwn(it) && holds(it, 'Ready')).length >= pods;
  const readyAt = history.canary.moments(started.at, at).find(isUp) ?? Infinity;
  if (at - readyAt < run.flags.canaryForMs)
    yield `step ${step} passed before ${keyOf(twin)} had been ready for long enough`;
  // Until its verdict, a pod may crash once, as in any rollout.
  const verdict = eventsAbout(run, 'verdict', { kind: twin.kind, name: twin.metadata.name }).find(
    (it) => it.at >= started.at,
  );
  const isSeen = (it) => it.at > Math.min(verdict.at, at - run.flags.canaryForMs) && it.at < at - stalenessOf(run);
  const mishap = mishapsOf(history.canary, part).find(
    (it) => isOwn(it.pod) && isSeen(it) && !isOnLostNode(history, it.pod, at),
  );
  if (mishap) yield `step ${step} passed after the ${mishap.what} of ${keyOf(mishap.pod)}`;
}

/** For a share p beside R replicas, a twin has the fewest pods that make up p of both. */
export function* twinSize({ history, count }, run) {
  for (const { step, shares, at } of stepsOf(run, 'started')) {
    const size = run.flags.canary.split(',')[step - 1];
    const end = stepsOf(run, 'passed').find((it) => it.step === step)?.at;
    for (const { deployment, twin, pods } of shares) {
      const running = history.during(`Deployment/${deployment.name}`, at - stalenessOf(run), at);
      count('size of a twin');
      if (!running.some((it) => podsFor(size, it?.spec.replicas ?? 0) === pods))
        yield `Deployment/${twin} gets ${pods} pods for ${size}`;
      const written = history.canary
        .changesOf(`Deployment/${twin}`)
        .findLast((it) => it.actor === run.name && it.at < end);
      if (written && written.object.spec.replicas !== pods)
        yield `Deployment/${twin} did not have the ${pods} pods of step ${step}`;
    }
  }
}

function podsFor(size: string, replicas: number): number {
  if (!size.endsWith('%')) return Number(size);
  let pods = 1;
  while (100 * pods < Number.parseInt(size, 10) * (pods + replicas)) pods++;
  return pods;
}

/** A twin runs the release's pods. Twins, checks and migrations find the release's values, in a copy or not. */
export function* wrongTrial({ history, count }, run) {
  const temporaries = temporariesBy(history, run);
  if (temporaries.length === 0) return;
  const tasks = changesBy(history, run).filter(
    ({ type, object }) => type === 'added' && isTask(object) && !isHook(object),
  );
  for (const { key, object, at } of [...temporaries, ...tasks].filter(({ object }) => podSpecOf(object))) {
    const declared = object.kind === 'Deployment' && run.manifests.find((it) => `${keyOf(it)}-canary` === key);
    if (declared && !triesAsDeclared(podSpecOf(object), podSpecOf(declared)))
      yield `${key} is not as the release declares`;
    for (const { source } of readsOf(podSpecOf(object))) {
      const manifest = run.manifests.find((it) => keyOf(it) === originOf(source));
      const ledger = hasCanaryName({ name: source }) ? history.canary : history;
      const isEdited = history.actions.some(
        (it) => keyOf(it.object) === originOf(source) && it.at >= run.startedAt && it.at <= at,
      );
      if (!manifest || isEdited || object.spec.parallelism === 0) continue;
      count(ledger === history ? 'values read in a canary' : 'values read from a copy');
      if (!contains(ledger.at(source, at)?.data, manifest.data))
        yield `${key} does not get the new values of ${keyOf(manifest)}`;
    }
  }
}

const isHook = ({ metadata }) => metadata.annotations?.['helm.sh/hook'];
