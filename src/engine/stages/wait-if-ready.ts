import { uniqueBy } from '../../model/collections.js';
import { describeRef, refKey } from '../../model/object.js';
import { TYPES } from '../../model/resource-type.js';
import { formatSelector } from '../../model/selector.js';
import { poll } from '../../model/time.js';
import type { WaitIfReadyStage } from '../../plan/plan.js';
import { foundIn } from '../../plan/snapshot.js';
import { createReader } from '../../snapshot/reader.js';
import { hasCrashed, isActive, isReady } from '../../workloads/pods.js';
import type { Pod } from '../../workloads/types.js';
import type { ExecutionContext } from '../context.js';
import { wait } from './wait.js';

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
  const { settings, signal, emit } = context;
  const { ref: resource, selector, hasProbe } = candidate;
  async function check(): Promise<'ready' | 'crashed' | undefined> {
    const listing = await createReader(context).list(TYPES.pod, resource.namespace, formatSelector(selector));
    const pods = foundIn([listing]).flatMap(({ object }): Pod[] => (isActive(object) ? [object] : []));
    if (pods.length > 0 && pods.every(isReady)) return 'ready';
    return pods.some(hasCrashed) ? 'crashed' : undefined;
  }

  emit({ type: 'progress', phase, resource, state: 'waiting', message: 'waiting for its pods to start' });
  const timeoutMs = Math.min(LIMIT_MS, settings.globalTimeoutMs);
  const outcome = await poll(check, { signal, timeoutMs, intervalMs: 100, maxIntervalMs: 500 });
  // With no probe, a pod is ready until it finds that the migration is missing.
  if (outcome === 'ready' && hasProbe) return true;
  emit({
    type: 'progress',
    phase,
    resource,
    state: 'done',
    message: `it is judged after ${describeRef(migration)}, which it may need`,
  });
  return false;
}
