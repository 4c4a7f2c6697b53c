// How the built-in kinds merge. For the few kinds that are served, a field's name is enough to tell.

const MERGE_KEYS = new Map([
  ...['containers', 'initContainers', 'env', 'volumes', 'imagePullSecrets', 'secrets'].map((list) => [list, 'name']),
  ['volumeMounts', 'mountPath'],
  ['ownerReferences', 'uid'],
]);
const ATOMIC_MAPS = new Set(['selector', 'nodeSelector', 'secretKeyRef', 'configMapKeyRef', 'fieldRef']);

export const isMergedList = (field) => MERGE_KEYS.has(field) || field === 'ports' || field === 'finalizers';
export const isAtomicMap = (field) => ATOMIC_MAPS.has(field);

/** The field that names an item of a merged list. A list of scalars has none. */
export function mergeKeyOf(field, item) {
  if (field === 'ports') return 'containerPort' in item ? 'containerPort' : 'port';
  return MERGE_KEYS.get(field);
}

/** How managedFields names an item of a merged list. */
export function itemStep(field, item) {
  const key = mergeKeyOf(field, item);
  if (!key) return `v:${JSON.stringify(item)}`;
  const protocol = field === 'ports' ? `,"protocol":"${item.protocol ?? 'TCP'}"` : '';
  return `k:{"${key}":${JSON.stringify(item[key])}${protocol}}`;
}
