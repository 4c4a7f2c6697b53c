// What a Deployment behind a Service lacks for a rollout that loses no request.
import { groupBy } from '../model/collections.js';
import { dig, digObjects } from '../model/json.js';
import { describeRef } from '../model/object.js';
import { containersOf, podSpecOf } from '../workloads/pod-spec.js';
import { desiredReplicas, isDeployment, isService, podsIn } from '../workloads/rollout.js';
import type { Deployment } from '../workloads/types.js';
import type { ResourceChange } from './change.js';
import { buildGraph } from './graph/graph.js';
import type { Notice } from './plan.js';

/** One hint for each served Deployment that the deploy writes. */
export function trafficHints(changes: readonly ResourceChange[]): Notice[] {
  const graph = buildGraph(changes.map(({ object }) => object));
  const routes = changes
    .filter(({ ref }) => isService(ref))
    .flatMap((service) => graph.backendsOf(service.object).map((backend) => ({ service, backend })));
  const routesTo = groupBy(routes, ({ backend }) => backend);
  return changes.flatMap((change): Notice[] => {
    const { ref, object, action, source } = change;
    if (!isDeployment(ref) || action === 'keep' || desiredReplicas(object) === 0) return [];
    const service = routesTo.get(object)?.[0]?.service;
    const lacks = service ? lacksOf(object) : [];
    if (!service || lacks.length === 0) return [];
    const message = `a rollout can lose requests to ${describeRef(service.ref)}. It lacks ${lacks.join('; ')}.`;
    return [{ level: 'info', resource: ref, ...source, message }];
  });
}

function lacksOf(deployment: Deployment): string[] {
  const spec = podSpecOf(deployment);
  const containers = containersOf(spec);
  const isGated =
    containers.some(({ readinessProbe, startupProbe }) => readinessProbe || startupProbe) ||
    digObjects(spec, 'readinessGates').length > 0;
  const isDelayed = containers.some((container) => dig(container, 'lifecycle', 'preStop'));
  const checks: [has: boolean, lack: string][] = [
    [isGated, 'a readinessProbe, so that a pod gets no request before it listens'],
    [isDelayed, 'a preStop sleep of a few seconds, so that a pod serves until the Service has dropped it'],
    [
      !isDelayed || spec?.terminationGracePeriodSeconds !== 0,
      'a terminationGracePeriodSeconds that leaves time for its preStop hook',
    ],
    [keepsOnePod(deployment), 'a strategy that keeps a pod up, such as RollingUpdate with maxUnavailable: 0'],
  ];
  return checks.flatMap(([has, lack]) => (has ? [] : lack));
}

function keepsOnePod(deployment: Deployment): boolean {
  const { type, rollingUpdate } = deployment.spec?.strategy ?? {};
  if (type === 'Recreate') return false;
  // Without `replicas`, an autoscaler may have any count.
  const replicas = deployment.spec?.replicas ?? undefined;
  if (replicas === undefined) return rollingUpdate?.maxUnavailable !== '100%';
  const { maxUnavailable = '25%', maxSurge = '25%' } = rollingUpdate ?? {};
  // If both limits come to zero, the controller takes one pod down.
  const unavailable = podsIn(maxUnavailable, replicas, Math.floor) || (podsIn(maxSurge, replicas, Math.ceil) ? 0 : 1);
  return unavailable < replicas;
}
