import { frozen } from '../values.js';

const VERBS = ['create', 'delete', 'get', 'list', 'patch', 'update', 'watch'];

function served(apiVersion, kind, rest = {}) {
  const [version, group = ''] = apiVersion.split('/').reverse();
  const plural = `${kind.toLowerCase()}s`;
  return frozen({ group, version, kind, plural, namespaced: true, verbs: VERBS, hasStatus: true, ...rest });
}

const BUILT_IN = [
  served('v1', 'Namespace', { namespaced: false }),
  served('v1', 'Node', { namespaced: false }),
  served('v1', 'ConfigMap', { hasStatus: false }),
  served('v1', 'Secret', { hasStatus: false }),
  served('v1', 'ServiceAccount', { hasStatus: false }),
  served('v1', 'PersistentVolumeClaim'),
  served('v1', 'Service'),
  served('v1', 'Pod'),
  served('v1', 'PodTemplate', { hasStatus: false }),
  served('v1', 'Event', { hasStatus: false }),
  served('apps/v1', 'Deployment'),
  served('apps/v1', 'ReplicaSet'),
  served('apps/v1', 'StatefulSet'),
  served('apps/v1', 'DaemonSet'),
  served('batch/v1', 'Job'),
  served('batch/v1', 'CronJob'),
  served('autoscaling/v2', 'HorizontalPodAutoscaler'),
  served('coordination.k8s.io/v1', 'Lease', { hasStatus: false }),
  served('discovery.k8s.io/v1', 'EndpointSlice', { hasStatus: false }),
  served('storage.k8s.io/v1', 'StorageClass', { plural: 'storageclasses', namespaced: false, hasStatus: false }),
  served('apiextensions.k8s.io/v1', 'CustomResourceDefinition', { namespaced: false }),
];
const BUILT_IN_KINDS = new Set(BUILT_IN.map(({ kind }) => kind));

/** The served types by kind. The CRD controller adds to them. */
export const builtInTypes = () => new Map(BUILT_IN.map((type) => [type.kind, type]));

export const isCustom = (kind) => !BUILT_IN_KINDS.has(kind);

export function typeDefinedBy({ spec: { group, names, scope, versions } }) {
  const [{ name, subresources }] = versions;
  const rest = { plural: names.plural, namespaced: scope === 'Namespaced', hasStatus: Boolean(subresources?.status) };
  return served(`${group}/${name}`, names.kind, rest);
}
