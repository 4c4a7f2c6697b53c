// The Revision that a Knative Service's template stands for, and its pods.
import { jsonEqual } from '../../model/json.js';
import { TYPES } from '../../model/resource-type.js';
import { condition, isObserved } from '../../workloads/conditions.js';
import { REVISION_LABEL, revisionTemplateOf } from '../../workloads/knative.js';
import { isActive } from '../../workloads/pods.js';
import type { KnativeService, Pod } from '../../workloads/types.js';
import type { HealthContext } from '../context.js';
import { type PodState, podState } from '../pods/pod-state.js';

const SERVICE_UID_LABEL = 'serving.knative.dev/serviceUID';

/** Whether this run changed the template, which is the only thing that makes Knative create a Revision. */
export function madeRevision({ created, written, before, object }: HealthContext): boolean {
  return Boolean(created) || (written && !jsonEqual(revisionTemplateOf(before), revisionTemplateOf(object)));
}

/** Undefined while the status still names the previous Revision, which it does for a moment after it is observed. */
export function currentRevision(service: KnativeService, context: HealthContext): string | undefined {
  if (!isObserved(service) || condition(service, 'ConfigurationsReady')?.reason === 'OutOfDate') return undefined;
  const name = service.status?.latestCreatedRevisionName;
  const previous = (context.before as KnativeService | undefined)?.status?.latestCreatedRevisionName;
  return name === previous && madeRevision(context) ? undefined : name;
}

/** Undefined if pods may not be listed. */
export function revisionPods(service: KnativeService, context: HealthContext): Pod[] | undefined {
  const revision = currentRevision(service, context);
  if (!revision) return [];
  // A Service that is created again gives its Revisions the same names as before.
  const { uid } = service.metadata;
  return context
    .withLabels(TYPES.pod, { [REVISION_LABEL]: revision })
    ?.filter(({ metadata }) => (metadata.labels?.[SERVICE_UID_LABEL] ?? uid) === uid);
}

export function revisionPodStates(pods: Pod[] = [], context: HealthContext): PodState[] {
  return pods.filter(isActive).map((pod) => podState(withServingProbe(pod), context));
}

/** Knative always probes the container that has a port, but from its proxy, so the pod's spec does not show it. */
function withServingProbe(pod: Pod): Pod {
  if (!pod.spec) return pod;
  const containers = pod.spec.containers.map((it) => (it.ports?.length ? { readinessProbe: {}, ...it } : it));
  return { ...pod, spec: { ...pod.spec, containers } };
}
