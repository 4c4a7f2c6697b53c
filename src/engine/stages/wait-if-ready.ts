import { uniqueBy } from '../../model/collections.js';
import { describeRef, refKey } from '../../model/object.js';
import type { WaitIfReadyStage } from '../../plan/plan.js';
import type { ExecutionContext } from '../context.js';
import { targetsOf, wait } from './wait.js';

/** Longer would lengthen the back-off of pods that crash for lack of the migration. */
const LIMIT_MS = 15_000;

type Candidate = WaitIfReadyStage['deployments'][number];

/** Judges those Deployments that get ready without a first deploy's migration. The others are left for after it. */
export async function waitIfReady(context: ExecutionContext, stage: WaitIfReadyStage): Promise<void> {
  const { phase, deployments, requireVerified } = stage;
  const ready = await Promise.all(deployments.map((deployment) => getsReady(context, stage, deployment)));
  const held = new Set(deployments.flatMap(({ resources }, i) => (ready[i] ? [] : resources.map(refKey))));
  const resources = deployments.flatMap((it) => it.resources).filter((ref) => !held.has(refKey(ref)));
  await wait(context, { type: 'wait', phase, resources: uniqueBy(resources, refKey), requireVerified });
}

async function getsReady(context: ExecutionContext, { phase, migration }: WaitIfReadyStage, candidate: Candidate) {
  const { settings, waiter, emit } = context;
  const { ref: resource, selector, hasProbe } = candidate;
  const [target] = targetsOf(context, [resource]);
  const limitMs = Math.min(LIMIT_MS, settings.globalTimeoutMs);
  const isReady = target && (await waiter.getsReady(phase, target, selector, limitMs));
  // With no probe, a pod is ready until it finds that the migration is missing.
  if (isReady && hasProbe) return true;
  emit({
    type: 'progress',
    phase,
    resource,
    state: 'done',
    message: `it is judged after ${describeRef(migration)}, which it may need`,
  });
  return false;
}
