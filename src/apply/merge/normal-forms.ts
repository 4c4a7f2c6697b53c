// How the server normalizes the fields of built-in kinds, each named as `parent.field`. OpenAPI does not describe this.
// A missing entry only costs a dry run, but a wrong entry would hide a change.
import { type Json, jsonEqual } from '../../model/json.js';
import { sameQuantity } from './quantity.js';
import { field, isEmpty } from './values.js';

const each = (parents: string, fields: string) =>
  parents.split(' ').flatMap((parent) => fields.split(' ').map((name) => `${parent}.${name}`));

/** Omitted when `false`, `0`, `""` or `{}`. Most optional fields are pointers, for which zero and absent differ. */
const OMITTED_WHEN_ZERO = new Set([
  ...each('', 'data binaryData'),
  ...each('metadata', 'labels annotations generateName namespace'),
  ...each('spec', 'hostNetwork hostPID hostIPC nodeSelector nodeName hostname subdomain priorityClassName'),
  ...each('spec', 'serviceAccountName serviceAccount paused minReadySeconds volumeName preserveUnknownFields'),
  ...each('spec', 'publishNotReadyAddresses loadBalancerIP externalName'),
  ...each('containers initContainers', 'stdin stdinOnce tty workingDir'),
  ...each('livenessProbe readinessProbe startupProbe', 'initialDelaySeconds'),
  ...each('volumeMounts', 'readOnly subPath subPathExpr'),
  ...each('persistentVolumeClaim nfs', 'readOnly'),
  ...each('resources', 'limits requests'),
  ...each('selector podSelector namespaceSelector labelSelector', 'matchLabels'),
  ...each('ports', 'name hostPort hostIP'),
  ...each('tolerations', 'key operator value effect'),
  ...each('httpGet tcpSocket rules', 'host'),
  'env.value',
  'envFrom.prefix',
  'emptyDir.medium',
  'subjects.namespace',
  'versions.deprecated',
]);

const RBAC = 'rbac.authorization.k8s.io';

const DEFAULTS = new Map<string, Json>([
  ['ports.protocol', 'TCP'],
  ['fieldRef.apiVersion', 'v1'],
  ['resourceFieldRef.divisor', '0'],
  ['serviceAccountToken.expirationSeconds', 3600],
  ['roleRef.apiGroup', RBAC],
  ['rules.scope', '*'],
  ['strategy.type', 'RollingUpdate'],
  ['strategy.rollingUpdate', { maxSurge: '25%', maxUnavailable: '25%' }],
  ['spec.volumeMode', 'Filesystem'],
  ['volumeClaimTemplates.apiVersion', 'v1'],
  ['volumeClaimTemplates.kind', 'PersistentVolumeClaim'],
  ['volumeClaimTemplates.status', { phase: 'Pending' }],
  ...each('containers initContainers', 'resources').map((name): [string, Json] => [name, {}]),
]);

const QUANTITY_MAPS = new Set(
  'limits requests hard overhead podFixed capacity max min default defaultRequest maxLimitRequestRatio'.split(' '),
);
const QUANTITIES = new Set(['emptyDir.sizeLimit', 'resourceFieldRef.divisor', ...each('target', 'value averageValue')]);

/**
 * Whether the server stores `sent` as `stored`. Either may be absent. `siblings` is the mapping that contains `sent`.
 */
export function isStoredAs(
  parent: string,
  name: string,
  sent: Json | undefined,
  stored: Json | undefined,
  siblings: Json,
): boolean {
  const place = `${parent}.${name}`;
  if (place === 'subjects.apiGroup' && !sent) {
    return stored === (field(siblings, 'kind') === 'ServiceAccount' ? undefined : RBAC);
  }
  if (stored === undefined) {
    return Array.isArray(sent) ? sent.length === 0 : (!sent || isEmpty(sent)) && OMITTED_WHEN_ZERO.has(place);
  }
  if (sent === undefined) return jsonEqual(stored, DEFAULTS.get(place));
  return (QUANTITY_MAPS.has(parent) || QUANTITIES.has(place)) && sameQuantity(sent, stored);
}
