import { hasStatus } from '../../kube/errors.js';
import { pollOnChanges } from '../../kube/poll-on-changes.js';
import { TimeoutError } from '../../model/errors.js';
import { type KubeObject, refOf } from '../../model/object.js';
import { TYPES } from '../../model/resource-type.js';
import type { EndpointSlice } from '../../workloads/types.js';
import type { Session } from '../session.js';

/** Waits until a Service has a ready endpoint, so that a check does not fail for having started too soon. */
export async function awaitEndpoints(session: Session, service: KubeObject): Promise<void> {
  const { cluster, settings, signal, emit } = session;
  const resource = refOf(service);
  const labelSelector = `kubernetes.io/service-name=${resource.name}`;
  let isReported = false;

  async function check(): Promise<true | undefined> {
    const slices = await cluster.list(TYPES.endpointSlice, resource.namespace, { labelSelector, signal });
    if (slices.some((slice) => serves(slice, service))) return true;
    if (!isReported)
      emit({ type: 'progress', phase: 'canary', resource, state: 'waiting', message: 'waiting for endpoints' });
    isReported = true;
    return undefined;
  }

  try {
    const slices = { type: TYPES.endpointSlice, namespace: resource.namespace, labelSelector };
    const pace = { timeoutMs: settings.globalTimeoutMs, intervalMs: 50, maxIntervalMs: 1000 };
    if (!(await pollOnChanges(session, [slices], check, pace))) {
      const message =
        "it has no endpoints, so the checks cannot start. Compare its ports with those of the canary's pods.";
      throw new TimeoutError([{ resource, message }]);
    }
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    session.notice('warning', 'This account may not list endpointslices, so the checks start once the pods are ready.');
  }
  if (isReported) emit({ type: 'progress', phase: 'canary', resource, state: 'done', message: 'has endpoints' });
}

/** The slices of an earlier Service of its name may not be gone yet. */
function serves({ metadata, endpoints }: EndpointSlice, service: KubeObject): boolean {
  const isOwn = metadata.ownerReferences?.some(({ uid }) => uid === service.metadata.uid) ?? false;
  return isOwn && (endpoints ?? []).some(({ conditions }) => conditions?.ready !== false);
}
