// What an object names. These work on manifests as well as on live objects.
import { dig, digObjects, digString, isJsonObject, type Json, type JsonObject } from '../../model/json.js';
import { groupKind, groupOf, type KubeObject } from '../../model/object.js';
import { isCustomResource } from '../../model/resource-type.js';
import { dependenciesOf, podSpecOf } from '../../workloads/pod-spec.js';
import { readDependsOn } from './depends-on.js';

/** How an object relates to one that it names. */
export type Relation =
  /** It needs the other, as a pod needs its ConfigMap. */
  | 'uses'
  /** It needs the other, which may need it in turn, as a ServiceAccount and its token do. This gives no order. */
  | 'lists'
  /** It applies to the other, as a binding does to its subject. That is no reason to keep the other. */
  | 'attaches'
  /** It attaches to the other, and fails without it, as an autoscaler does. */
  | 'follows'
  /** The API server deletes it along with the other, although it has no owner reference. */
  | 'belongs'
  /** It makes the API server call the other, as a webhook configuration does. */
  | 'calls'
  | 'depends-on';

export interface Reference {
  relation: Relation;
  /** Absent if the reference does not say. */
  group?: string;
  kind: string;
  /** A cluster-scoped object of this name matches too. */
  namespace: string;
  name: string;
}

export const RBAC = 'rbac.authorization.k8s.io';
export const ADMISSION = 'admissionregistration.k8s.io';
export const GATEWAY = 'gateway.networking.k8s.io';

/** A reference that may lack its name or kind, because the field is not set. The namespace defaults to the object's. */
type Found = Partial<Reference> & Pick<Reference, 'relation'>;

function named(relation: Relation, target: string, name: Json | undefined, namespace?: Json): Found {
  const [kind, ...group] = target.split('.');
  return { relation, kind, group: group.join('.'), name: digString(name), namespace: digString(namespace) };
}

/** For a mapping with `name`, and perhaps `kind`, `namespace` and the group in one of its three spellings. */
function typed(relation: Relation, ref: Json | undefined, defaults: Pick<Found, 'kind' | 'group'> = {}): Found {
  const [kind, name, namespace, apiVersion] = ['kind', 'name', 'namespace', 'apiVersion'].map((key) =>
    digString(ref, key),
  );
  const group = digString(ref, 'group') ?? digString(ref, 'apiGroup') ?? (apiVersion && groupOf(apiVersion));
  return { relation, name, namespace, kind: kind ?? defaults.kind, group: group ?? defaults.group };
}

const SERVICE = { kind: 'Service', group: '' };

const binding = (object: KubeObject) => [
  typed('uses', object.roleRef, { group: RBAC }),
  ...digObjects(object, 'subjects').map((subject) => typed('attaches', subject)),
];
const webhooks = (object: KubeObject) =>
  digObjects(object, 'webhooks').map((webhook) => typed('calls', dig(webhook, 'clientConfig', 'service'), SERVICE));
const policyBinding = ({ kind, spec }: KubeObject): Found[] => [
  named('follows', `${kind.replace(/Binding$/, '')}.${ADMISSION}`, dig(spec, 'policyName')),
];
const claim = (spec: Json | undefined) => [
  named('uses', 'StorageClass.storage.k8s.io', dig(spec, 'storageClassName')),
  named('uses', 'PersistentVolume', dig(spec, 'volumeName')),
  typed('attaches', dig(spec, 'dataSourceRef') ?? dig(spec, 'dataSource')),
];
const route = ({ spec }: KubeObject) => [
  ...digObjects(spec, 'parentRefs').map((ref) => typed('uses', ref, { kind: 'Gateway', group: GATEWAY })),
  ...digObjects(spec, 'rules').flatMap((rule) =>
    digObjects(rule, 'backendRefs').map((ref) => typed('uses', ref, SERVICE)),
  ),
];

function ingress({ spec }: KubeObject): Found[] {
  const paths = digObjects(spec, 'rules').flatMap((rule) => digObjects(rule, 'http', 'paths'));
  return [
    named('uses', 'IngressClass.networking.k8s.io', dig(spec, 'ingressClassName')),
    ...digObjects(spec, 'tls').map(({ secretName }) => named('uses', 'Secret', secretName)),
    ...[dig(spec, 'defaultBackend'), ...paths.map(({ backend }) => backend)].flatMap((backend) => [
      typed('uses', dig(backend, 'service'), SERVICE),
      typed('uses', dig(backend, 'resource')),
    ]),
  ];
}

const BY_KIND: Record<string, (object: KubeObject) => Found[]> = {
  'APIService.apiregistration.k8s.io': ({ spec }) => [typed('calls', dig(spec, 'service'), SERVICE)],
  [`ClusterRoleBinding.${RBAC}`]: binding,
  'CustomResourceDefinition.apiextensions.k8s.io': ({ spec }) => [
    typed('lists', dig(spec, 'conversion', 'webhook', 'clientConfig', 'service'), SERVICE),
  ],
  [`Gateway.${GATEWAY}`]: ({ spec }) => [
    named('uses', `GatewayClass.${GATEWAY}`, dig(spec, 'gatewayClassName')),
    ...digObjects(spec, 'listeners')
      .flatMap((listener) => digObjects(listener, 'tls', 'certificateRefs'))
      .map((ref) => typed('uses', ref, { kind: 'Secret', group: '' })),
  ],
  'Ingress.networking.k8s.io': ingress,
  'IngressClass.networking.k8s.io': ({ spec }) => [typed('uses', dig(spec, 'parameters'))],
  [`MutatingAdmissionPolicyBinding.${ADMISSION}`]: policyBinding,
  [`MutatingWebhookConfiguration.${ADMISSION}`]: webhooks,
  PersistentVolumeClaim: ({ spec }) => claim(spec),
  [`RoleBinding.${RBAC}`]: binding,
  'Route.route.openshift.io': ({ spec }) =>
    [dig(spec, 'to'), ...digObjects(spec, 'alternateBackends')].map((ref) => typed('uses', ref, SERVICE)),
  Secret: (secret) => [named('belongs', 'ServiceAccount', accountOfToken(secret))],
  ServiceAccount: (account) =>
    [...digObjects(account, 'imagePullSecrets'), ...digObjects(account, 'secrets')].map(({ name }) =>
      named('lists', 'Secret', name),
    ),
  'StatefulSet.apps': ({ spec }) =>
    digObjects(spec, 'volumeClaimTemplates').flatMap((template) => claim(template.spec)),
  [`ValidatingAdmissionPolicyBinding.${ADMISSION}`]: policyBinding,
  [`ValidatingWebhookConfiguration.${ADMISSION}`]: webhooks,
  ...Object.fromEntries(
    ['GRPC', 'HTTP', 'TCP', 'TLS', 'UDP'].map((protocol) => [`${protocol}Route.${GATEWAY}`, route]),
  ),
};

export function isBinding(object: KubeObject): boolean {
  return BY_KIND[groupKind(object)] === binding;
}

export function referencesOf(object: KubeObject): Reference[] {
  const found: Found[] = [
    ...(BY_KIND[groupKind(object)]?.(object) ?? []),
    ...ofPods(podSpecOf(object)),
    typed('follows', dig(object, 'spec', 'scaleTargetRef'), { kind: 'Deployment' }),
    ...(isCustomResource(object) ? byConvention(object.spec) : []),
    ...readDependsOn(object).refs.map((ref): Found => ({ relation: 'depends-on', ...ref })),
  ];
  return found.flatMap(({ kind, name, namespace, ...rest }) =>
    kind && name ? { ...rest, kind, name, namespace: namespace || (object.metadata.namespace ?? '') } : [],
  );
}

/** The ServiceAccount that a token Secret is for. Its type is unknown if only its metadata was read. */
function accountOfToken({ type, metadata }: KubeObject): string | undefined {
  const isToken = type === undefined || type === 'kubernetes.io/service-account-token';
  return isToken ? metadata.annotations?.['kubernetes.io/service-account.name'] : undefined;
}

function ofPods(spec: JsonObject | undefined): Found[] {
  if (!spec) return [];
  return [
    ...dependenciesOf(spec).map(({ kind, name }) => named('uses', kind, name)),
    named('uses', 'PriorityClass.scheduling.k8s.io', spec.priorityClassName),
    named('uses', 'RuntimeClass.node.k8s.io', spec.runtimeClassName),
  ];
}

/** davit has no schema for a custom resource, but most of them name their references alike. */
function byConvention(value: Json | undefined, key = ''): Found[] {
  if (Array.isArray(value)) return value.flatMap((item) => byConvention(item, key.replace(/s$/, '')));
  if (/secretName$/i.test(key)) return [named('lists', 'Secret', value)];
  if (!isJsonObject(value)) return [];
  const inner = Object.entries(value).flatMap(([field, child]) => byConvention(child, field));
  if (!key.endsWith('Ref')) return inner;
  const kind = /secret(Key)?Ref$/i.test(key) ? 'Secret' : /configMap(Key)?Ref$/i.test(key) ? 'ConfigMap' : undefined;
  return [typed(/target/i.test(key) ? 'attaches' : 'uses', value, { kind }), ...inner];
}
