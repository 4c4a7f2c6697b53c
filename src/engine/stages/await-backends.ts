import { TYPES } from '../../model/resource-type.js';
import { formatSelector } from '../../model/selector.js';
import { poll } from '../../model/time.js';
import type { AwaitBackendsStage, Backend } from '../../plan/plan.js';
import { createReader } from '../../snapshot/reader.js';
import { containersIn, isActive, isReady } from '../../workloads/pods.js';
import type { Pod } from '../../workloads/types.js';
import type { ExecutionContext } from '../context.js';

/** The pods may become ready only once the object that waits for them exists, so these waits end without an error. */
const WAITS = {
  webhook: {
    limitMs: 30_000,
    waiting: 'waiting for the pods that serve it',
    over: 'no pod that serves it is ready yet. They may need it, so it is written now',
  },
  migration: {
    limitMs: 15_000,
    waiting: 'waiting for the Deployments that have its image',
    over: 'a Deployment that has its image is not ready yet. That may need the migration, so it runs now',
  },
};

/** Gives pods time to start: those behind webhooks and APIServices, or those that a first deploy's migration may need. */
export async function awaitBackends(context: ExecutionContext, stage: AwaitBackendsStage): Promise<void> {
  const { phase, backends } = stage;
  const { limitMs, waiting, over } = WAITS[stage.before ?? 'webhook'];
  const { settings, signal, emit } = context;
  const options = {
    signal,
    timeoutMs: Math.min(limitMs, settings.globalTimeoutMs),
    intervalMs: 100,
    maxIntervalMs: 500,
  };

  const waits = backends.map(async ({ resource, services, until }) => {
    const isUp = async ({ namespace, selector }: Backend['services'][number]) => {
      const listing = await createReader(context).list(TYPES.pod, namespace, formatSelector(selector));
      if (listing.state !== 'found') return true;
      return listing.objects.some((pod) => hasCrashed(pod) || (isActive(pod) && (until === 'created' || isReady(pod))));
    };
    const check = async () => (await Promise.all(services.map(isUp))).every(Boolean) || undefined;
    if (await check()) return;
    emit({ type: 'progress', phase, resource, state: 'waiting', message: waiting });
    if (await poll(check, options)) return;
    context.notice('info', { resource, message: over });
  });
  await Promise.all(waits);
}

/** It may be crashing for lack of the configuration. If not, its workload's verdict says why. */
function hasCrashed(pod: Pod): boolean {
  return isActive(pod) && containersIn(pod).some(({ restarts }) => restarts > 0);
}
