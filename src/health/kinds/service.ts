import { controllerOf, describeRef, type KubeObject } from '../../model/object.js';
import { type ResourceType, TYPES } from '../../model/resource-type.js';
import { count } from '../../model/text.js';
import { isObserved } from '../../workloads/conditions.js';
import { isActive } from '../../workloads/pods.js';
import { desiredReplicas } from '../../workloads/rollout.js';
import type { DaemonSet, Ingress, Pod, Service } from '../../workloads/types.js';
import { readEvents } from '../cluster-events.js';
import { deletedWith, type HealthContext } from '../context.js';
import { type Health, ready, UNTIL_TIMEOUT, unverified, waiting } from '../health.js';
import { isBeingRelabeled } from '../pods/relabeling.js';

const NO_WORKLOAD_HINT =
  'Correct the selector, or if no pod is meant to match yet, add the annotation davit/skip-endpoint-validation: "true".';
const ABANDONED_HINT =
  'This release removes the only pods that it selects. Point its selector at their replacements, or remove the Service too.';

export function serviceHealth(service: Service, context: HealthContext): Health {
  if (service.spec?.type !== 'LoadBalancer') return selectionHealth(service, context);
  const address = loadBalancerAddress(service);
  if (address) {
    const health = selectionHealth(service, context);
    return health.state === 'ready' ? ready(`${health.message}, at ${address}`) : health;
  }
  const hint = 'Check that the cluster has a load balancer controller.';
  const troubles = readEvents(context.eventsAbout(service))
    .filter(({ warning, time }) => warning && context.isRecent(time))
    .slice(-1)
    .map(({ message }) => ({ reason: 'NoLoadBalancer', message, graceMs: UNTIL_TIMEOUT }));
  return waiting('waiting for a load balancer address', { reason: 'NoLoadBalancer', hint, troubles });
}

export function loadBalancerAddress(object: Service | Ingress): string | undefined {
  const [entry] = object.status?.loadBalancer?.ingress ?? [];
  return entry?.hostname ?? entry?.ip;
}

// Only checks that the selector matches a pod. Pod readiness is part of the workload's verdict.
function selectionHealth(service: Service, context: HealthContext): Health {
  const selector = service.spec?.selector ?? {};
  if (service.spec?.type === 'ExternalName') return ready('an external name');
  if (service.spec?.clusterIP === 'None') return ready('headless');
  if (Object.keys(selector).length === 0) return ready('has no selector');
  if (context.directives.skipEndpointValidation) return ready('exists');

  const pods = context.withLabels(TYPES.pod, selector)?.filter(isActive);
  const isLeaving = (pod: Pod) => deletedWith(pod, context) || isBeingRelabeled(pod, selector, context);
  const leaving = new Set(pods?.filter(isLeaving));
  const losesServer = [...leaving].some(isServer);
  if (context.directives.servesJobs && !losesServer) return ready('its pods come from Jobs');
  if (!pods) return unverified('Forbidden', 'pods may not be listed, so its selector was not checked');
  // A Job that happens to share the labels does not replace a server.
  const staying = pods.filter((pod) => !leaving.has(pod) && (!losesServer || isServer(pod)));
  if (staying.length > 0) return ready(`selects ${count(staying.length, 'pod')}`);

  const selected = (type: ResourceType) =>
    (context.withLabels(type, selector) ?? [])
      // A Deployment's retired ReplicaSets have zero replicas too.
      .filter((it) => (it.kind !== 'ReplicaSet' || !controllerOf(it)) && !deletedWith(it, context));
  const kinds = [TYPES.deployment, TYPES.statefulSet, TYPES.daemonSet];
  const workloads = kinds.flatMap(selected);
  // ReplicaSets can be many, so they are listed only if they could change the answer.
  if ([TYPES.pod, ...kinds].every(context.isLoaded) && workloads.every(wantsNoPods))
    workloads.push(...selected(TYPES.replicaSet));
  if (workloads.length > 0 && workloads.every(wantsNoPods)) return ready('its workload is scaled to zero');

  const labels = Object.entries(selector).map(([key, value]) => `${key}=${value}`);
  const [deleted] = pods.flatMap((pod) => deletedWith(pod, context) ?? []);
  const besides = deleted ? `those that go with ${describeRef(deleted)}` : 'those being replaced';
  return waiting(`waiting for a pod labelled ${labels.join(',')}${pods.length > 0 ? `, other than ${besides}` : ''}`, {
    reason: 'NoMatchingPods',
    needsChange: true,
    hint: workloads.length > 0 ? 'Its workload has not created any pods.' : deleted ? ABANDONED_HINT : NO_WORKLOAD_HINT,
  });
}

function isServer(pod: Pod): boolean {
  return pod.spec?.restartPolicy === 'Always';
}

function wantsNoPods(workload: KubeObject): boolean {
  if (workload.kind !== 'DaemonSet') return desiredReplicas(workload) === 0;
  return isObserved(workload) && !(workload as DaemonSet).status?.desiredNumberScheduled;
}
