import type { WaitTarget } from '../../health/context.js';
import { DavitError } from '../../model/errors.js';
import type { CanaryStep, Judgement } from '../../model/events.js';
import { type KubeObject, refKey, refOf } from '../../model/object.js';
import { sleep } from '../../model/time.js';
import { withStepVariables } from '../../plan/canary/checks.js';
import { describeStep, runningCountOf, sized } from '../../plan/canary/shares.js';
import type { CanaryStepStage, EndCanaryStage, StartCanaryStage, Temporary } from '../../plan/canary/types.js';
import { createReader, readObjects } from '../../snapshot/reader.js';
import { desiredReplicas } from '../../workloads/rollout.js';
import { createAll, createTemporary, writeTemporaries } from '../canary/create.js';
import { awaitEndpoints } from '../canary/endpoints.js';
import { arrangeExpiry } from '../canary/expiry.js';
import { awaitPodsGone } from '../canary/pods.js';
import { removeTemporaries } from '../canary/remove.js';
import { temporaryObjects } from '../journal.js';
import type { Session } from '../session.js';
import { requirePassed } from './wait.js';

const phase = 'canary';
/** Nothing shows when the nodes route to a new Service. kube-proxy takes up to a second, and longer if it is busy. */
const ROUTING_MS = 2000;

export async function startCanary(session: Session, stage: StartCanaryStage): Promise<void> {
  await Promise.all(stage.expiries.map((expiry) => arrangeExpiry(session, expiry)));
  await createAll(session, stage.phase, stage.copies);
}

export async function canaryStep(session: Session, planned: CanaryStepStage): Promise<void> {
  const { waiter, emit } = session;
  const stage = await resized(session, planned);
  const step = describeStep(stage);
  emit({ type: 'canary', state: 'started', ...step });

  if (stage.step === 1) await createAll(session, phase, stage.services);
  const twins = await scaleTwins(session, stage);
  const scaled = twins.filter(({ written }) => written);
  requireReady(scaled, await waiter.waitForHealth(phase, scaled));

  const checks = await startChecks(session, stage, step);
  requireReady([...twins, ...checks], await waiter.waitForStability(phase, twins, stage.durationMs, checks));
  if (checks.length > 0) {
    // A verdict that a check has put off has not been confirmed against fresh lists.
    requireReady(twins, await waiter.waitForStability(phase, twins, 0));
    await removeTemporaries(
      session,
      checks.map(({ object }) => object),
    );
  }
  emit({ type: 'canary', state: 'passed', ...step });
}

/** An autoscaler may have changed the count since the plan. */
async function resized(session: Session, stage: CanaryStepStage): Promise<CanaryStepStage> {
  const origins = stage.twins.map(({ type, origin }) => ({ type, ref: origin }));
  const running = await readObjects(createReader(session), origins);
  const twins = stage.twins.map((twin) => sized(twin, stage.size, runningCountOf(running.get(refKey(twin.origin)))));
  return { ...stage, twins };
}

async function scaleTwins(session: Session, stage: CanaryStepStage): Promise<WaitTarget[]> {
  const storedOf = storedIn(session);
  const written = await writeTemporaries(session, phase, stage.twins, async (twin) => {
    const { type, object } = twin;
    const live = storedOf(object);
    if (!live) return { action: 'created', object: await createTemporary(session, twin) };
    if (desiredReplicas(live) === desiredReplicas(object)) return { action: 'unchanged', object: live };
    const patch = { metadata: { uid: live.metadata.uid }, spec: { replicas: desiredReplicas(object) } };
    const scaled = await session.writer.write({ method: 'patch', type, live, patch });
    session.journal.append({ type: 'temporary', state: 'created', live: { type, object: scaled.object } });
    return scaled;
  });
  return written.map((twin) => ({
    ...targetOf(twin),
    written: twin.isWritten,
    created: stage.step === 1,
    isOnlyScaled: true,
  }));
}

async function startChecks(session: Session, stage: CanaryStepStage, step: CanaryStep): Promise<WaitTarget[]> {
  if (stage.checks.length === 0) return [];
  const storedOf = storedIn(session);
  const services = stage.services.flatMap(({ object }) => storedOf(object) ?? []);
  await Promise.all(services.map((service) => awaitEndpoints(session, service)));
  if (stage.step === 1 && services.length > 0) await sleep(ROUTING_MS, session.signal);
  const refs = services.map(refOf);
  const runs = stage.checks.map((check) => ({ ...check, object: withStepVariables(check.object, step, refs) }));
  return (await createAll(session, phase, runs)).map((check) => ({ ...targetOf(check), task: true }));
}

/** Looks temporary objects up as the server last gave them. */
function storedIn({ journal }: Session): (planned: KubeObject) => KubeObject | undefined {
  const stored = new Map(temporaryObjects(journal.entries).map(({ object }) => [refKey(refOf(object)), object]));
  return (planned) => stored.get(refKey(refOf(planned)));
}

function targetOf({ type, object: manifest, stored, directives }: Temporary & { stored: KubeObject }): WaitTarget {
  return { type, object: stored, manifest, directives, written: true, created: true, task: false };
}

/** What could not be verified has shown nothing about the release. */
function requireReady(targets: WaitTarget[], judgements: (Judgement | undefined)[]): void {
  requirePassed(targets, judgements);
  const problems = targets.flatMap(({ object }, i) => {
    const { verdict, message } = judgements[i] ?? {};
    return verdict === 'ready'
      ? []
      : { resource: refOf(object), message: `the canary could not be verified: ${message}` };
  });
  if (problems.length > 0) throw new DavitError(problems);
}

export async function endCanary(session: Session, { untilGone }: EndCanaryStage): Promise<void> {
  const objects = temporaryObjects(session.journal.entries).map(({ object }) => object);
  await removeTemporaries(session);
  session.signal.throwIfAborted();
  if (!untilGone) return;
  session.notice('info', "The canary's pods stop before the rollout, which may need their room.");
  await awaitPodsGone(session, objects);
  session.signal.throwIfAborted();
}
