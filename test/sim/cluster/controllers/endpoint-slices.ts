import { equal } from '../values.js';
import { control, dependentsOf, hasEnded, isLeaving, isReady, ownerReferences } from './controller.js';

const actor = 'controller:endpoint-slice';

const selects = ({ spec: { selector } }, { metadata }) =>
  selector !== undefined && Object.entries(selector).every(([key, value]) => metadata.labels?.[key] === value);

const endpointOf = (pod) => ({
  conditions: { ready: isReady(pod) && !pod.metadata.deletionTimestamp },
  targetRef: { kind: 'Pod', name: pod.metadata.name },
});

/** Keeps one slice for each Service with a selector, even while it selects no pod. */
export function runEndpointSliceController(cluster) {
  const { api, store } = cluster;

  const enqueue = control(cluster, 'Service', undefined, (service) => {
    const { name, namespace, labels } = service.metadata;
    if (!service.spec.selector || isLeaving(store, service)) return;
    const pods = store.list('Pod', namespace).filter((it) => selects(service, it) && it.spec.nodeName && !hasEnded(it));
    const endpoints = pods.length > 0 ? pods.map(endpointOf) : undefined;
    const [slice] = dependentsOf(store, service, 'EndpointSlice');
    if (slice) return void (equal(slice.endpoints, endpoints) || store.put({ ...slice, endpoints }, actor));
    const metadata = {
      generateName: `${name}-`,
      namespace,
      labels: { ...labels, 'kubernetes.io/service-name': name },
      ownerReferences: ownerReferences(service),
    };
    api.insert({ apiVersion: 'discovery.k8s.io/v1', kind: 'EndpointSlice', metadata, endpoints }, { actor });
  });
  store.subscribe('Pod', ({ object }) => {
    for (const service of store.list('Service', object.metadata.namespace))
      if (selects(service, object)) enqueue(service.metadata.uid);
  });
}
