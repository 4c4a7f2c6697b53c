import { pollOnChanges } from '../../kube/poll-on-changes.js';
import { TYPES } from '../../model/resource-type.js';
import { formatSelector } from '../../model/selector.js';
import type { AwaitBackendsStage, Backend } from '../../plan/plan.js';
import { createReader } from '../../snapshot/reader.js';
import { hasCrashed, isActive, isReady } from '../../workloads/pods.js';
import type { ExecutionContext } from '../context.js';

/** Some backends become ready only once their webhook configuration exists, so this wait ends without an error. */
const MAX_WAIT_MS = 30_000;

/** Gives the pods behind webhooks and APIServices time to start, before the API server is told to call them. */
export async function awaitBackends(context: ExecutionContext, { phase, backends }: AwaitBackendsStage): Promise<void> {
  const { settings, emit } = context;
  const options = {
    timeoutMs: Math.min(MAX_WAIT_MS, settings.globalTimeoutMs),
    intervalMs: 100,
    maxIntervalMs: 500,
  };

  const waits = backends.map(async ({ resource, services, until }) => {
    const isUp = async ({ namespace, selector }: Backend['services'][number]) => {
      const listing = await createReader(context).list(TYPES.pod, namespace, formatSelector(selector));
      if (listing.state !== 'found') return true;
      // A pod may be crashing for lack of the configuration. If not, its workload's verdict says why.
      return listing.objects.some((pod) => hasCrashed(pod) || (isActive(pod) && (until === 'created' || isReady(pod))));
    };
    const check = async () => (await Promise.all(services.map(isUp))).every(Boolean) || undefined;
    if (await check()) return;
    emit({ type: 'progress', phase, resource, state: 'waiting', message: 'waiting for the pods that serve it' });
    const pods = services.map(({ namespace, selector }) => ({
      type: TYPES.pod,
      namespace,
      labelSelector: formatSelector(selector),
    }));
    if (await pollOnChanges(context, pods, check, options)) return;
    context.notice('info', {
      resource,
      message: 'no pod that serves it is ready yet. They may need it, so it is written now',
    });
  });
  await Promise.all(waits);
}
