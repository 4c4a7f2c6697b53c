// A Service is written after the canary, so its live version has to serve the new pods beside the running ones.
import { digObjects } from '../../model/json.js';
import type { KubeObject, ObjectRef } from '../../model/object.js';
import { containersOf, podSpecOf } from '../../workloads/pod-spec.js';
import { selectsPodsOf } from '../../workloads/rollout.js';
import type { Service } from '../../workloads/types.js';
import type { ResourceChange } from '../change.js';

export interface Misroute {
  service: ObjectRef;
  /** It would send requests to a port on which the new pods do not take them. Otherwise it sends them none. */
  losesRequests: boolean;
}

/** `after` is the Deployment as this deploy will store it. */
export function misroutesOf(deployment: ResourceChange, after: KubeObject, services: readonly ResourceChange[]) {
  const running = deployment.write.live;
  return services.flatMap(({ ref: service, object, write: { live } }): Misroute[] => {
    if (!live || !running || service.namespace !== deployment.ref.namespace || !selectsPodsOf(live, running)) return [];
    if (!selectsPodsOf(live, after)) return [{ service, losesRequests: false }];
    const [now, then] = [targetsOf(live, after), targetsOf(object, after)];
    const moved = [...now].filter(([port, target]) => (then.get(port) ?? target) !== target);
    return moved.length > 0 ? [{ service, losesRequests: moved.some(([, target]) => target !== undefined) }] : [];
  });
}

/** For each port of a Service, the port of the workload's pods. It is undefined for a name that they lack. */
function targetsOf(service: Service, workload: KubeObject) {
  const ports = containersOf(podSpecOf(workload)).flatMap((container) => digObjects(container, 'ports'));
  const resolve = (target: string | number) =>
    typeof target === 'number' ? target : ports.find(({ name }) => name === target)?.containerPort;
  return new Map(service.spec?.ports?.map(({ port, targetPort }) => [port, resolve(targetPort || port)]));
}
