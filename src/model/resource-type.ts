import { groupOf, type KubeObject } from './object.js';

/** A kind at one version, as the API server serves it. */
export interface ResourceType {
  group: string;
  version: string;
  kind: string;
  plural: string;
  namespaced: boolean;
  verbs: readonly string[];
  hasStatus: boolean;
  /** An extension API server may serve it. Unlike a CRD, such a server can take a strategic merge patch. */
  mayBeAggregated?: true;
}

export function apiVersionOf({ group, version }: Pick<ResourceType, 'group' | 'version'>): string {
  return group ? `${group}/${version}` : version;
}

const VERBS = ['create', 'delete', 'get', 'list', 'patch', 'update', 'watch'];

function v1(group: string, kind: string, plural: string, rest: Partial<ResourceType> = {}): ResourceType {
  return { group, version: 'v1', kind, plural, namespaced: true, verbs: VERBS, hasStatus: true, ...rest };
}

/** Kinds that every supported cluster serves, so that they can be read without waiting for discovery. */
export const TYPES = {
  configMap: v1('', 'ConfigMap', 'configmaps', { hasStatus: false }),
  crd: v1('apiextensions.k8s.io', 'CustomResourceDefinition', 'customresourcedefinitions', { namespaced: false }),
  cronJob: v1('batch', 'CronJob', 'cronjobs'),
  daemonSet: v1('apps', 'DaemonSet', 'daemonsets'),
  deployment: v1('apps', 'Deployment', 'deployments'),
  endpointSlice: v1('discovery.k8s.io', 'EndpointSlice', 'endpointslices', { hasStatus: false }),
  event: v1('', 'Event', 'events', { hasStatus: false }),
  job: v1('batch', 'Job', 'jobs'),
  lease: v1('coordination.k8s.io', 'Lease', 'leases', { hasStatus: false }),
  limitRange: v1('', 'LimitRange', 'limitranges', { hasStatus: false }),
  namespace: v1('', 'Namespace', 'namespaces', { namespaced: false }),
  node: v1('', 'Node', 'nodes', { namespaced: false }),
  pod: v1('', 'Pod', 'pods'),
  podTemplate: v1('', 'PodTemplate', 'podtemplates', { hasStatus: false }),
  pvc: v1('', 'PersistentVolumeClaim', 'persistentvolumeclaims'),
  replicaSet: v1('apps', 'ReplicaSet', 'replicasets'),
  resourceQuota: v1('', 'ResourceQuota', 'resourcequotas'),
  secret: v1('', 'Secret', 'secrets', { hasStatus: false }),
  service: v1('', 'Service', 'services'),
  statefulSet: v1('apps', 'StatefulSet', 'statefulsets'),
} as const;

// Listed by name, because the suffix is not enough: gateway.networking.k8s.io is a CRD group.
const BUILT_IN_GROUPS = new Set([
  '',
  'apps',
  'autoscaling',
  'batch',
  'policy',
  ...[
    'admissionregistration',
    'apiextensions',
    'apiregistration',
    'authentication',
    'authorization',
    'certificates',
    'coordination',
    'discovery',
    'events',
    'flowcontrol.apiserver',
    'internal.apiserver',
    'networking',
    'node',
    'rbac.authorization',
    'resource',
    'scheduling',
    'storage',
    'storagemigration',
  ].map((name) => `${name}.k8s.io`),
]);

export function isCustomGroup(group: string): boolean {
  return !BUILT_IN_GROUPS.has(group);
}

export function isCustomResource({ apiVersion }: KubeObject): boolean {
  return isCustomGroup(groupOf(apiVersion));
}
