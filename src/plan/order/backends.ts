import { dig, digObjects } from '../../model/json.js';
import { groupKind, type KubeObject } from '../../model/object.js';
import { desiredReplicas } from '../../workloads/rollout.js';
import type { ResourceChange } from '../change.js';
import { selectorOf } from '../graph/graph.js';
import type { Backend } from '../plan.js';
import type { SetGraph } from './constraints.js';

/** The pods of the set that have to be up before this webhook configuration or APIService is written. */
export function backendOf(
  change: ResourceChange,
  graph: SetGraph,
  isWrittenEarlier: (other: ResourceChange) => boolean,
): Backend | undefined {
  if (change.action === 'keep') return undefined;
  const startsPods = (workload: KubeObject) => {
    const other = graph.changeOf(workload);
    return other !== undefined && isWrittenEarlier(other) && desiredReplicas(workload) > 0;
  };
  const called = graph.targetsOf(change.object, 'calls');
  const services = [...new Set(called)]
    .filter((service) => groupKind(service) === 'Service' && graph.backendsOf(service).some(startsPods))
    .map((service) => ({ namespace: service.metadata.namespace ?? '', selector: selectorOf(service) }));
  return services.length > 0 ? { services, lacksCaBundle: lacksCaBundle(change.object) } : undefined;
}

function lacksCaBundle(object: KubeObject): boolean {
  const clients = digObjects(object, 'webhooks').map(({ clientConfig }) => clientConfig);
  return (clients.length > 0 ? clients : [object.spec]).some(
    (client) => !dig(client, 'caBundle') && !dig(client, 'insecureSkipTLSVerify'),
  );
}
