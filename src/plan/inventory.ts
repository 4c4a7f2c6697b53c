// The list of a set's objects, in the format of cli-utils, which kpt also reads and writes.

import { DavitError } from '../model/errors.js';
import { isJsonObject } from '../model/json.js';
import type { KubeObject, ObjectRef } from '../model/object.js';
import { digest } from '../model/scope.js';
import { INVENTORY_ID } from '../model/stored-keys.js';

export interface Inventory {
  namespace: string;
  name: string;
  /** The value that its objects have in their `owning-inventory` annotation. */
  id: string;
  refs: ObjectRef[];
  /** Undefined until the first deploy has written it. */
  configMap?: KubeObject;
}

export function parseInventory(namespace: string, name: string, configMap: KubeObject | undefined): Inventory {
  // The id is not random, so that the objects are recognised again if the ConfigMap is lost.
  if (!configMap) return { namespace, name, id: defaultId(namespace, name), refs: [] };
  const id = configMap.metadata.labels?.[INVENTORY_ID];
  if (!id) {
    throw new DavitError(
      `ConfigMap/${name} exists, but is not an inventory: it has no label ${INVENTORY_ID}. Give --inventory another name.`,
    );
  }
  const refs = Object.keys(isJsonObject(configMap.data) ? configMap.data : {}).map((key) => {
    const ref = parseKey(key);
    if (ref) return ref;
    throw new DavitError(
      `The inventory ConfigMap/${name} has the key "${key}", which is not namespace_name_group_Kind. Remove that key.`,
    );
  });
  return { namespace, name, id, refs, configMap };
}

function defaultId(namespace: string, name: string): string {
  return `${name.slice(0, 46)}-${digest(`${namespace}/${name}`, 16)}`;
}

/** The name of the inventory with this id, if the id shows that it is one of davit's in this namespace. */
export function inventoryNameIn(id: string, namespace: string): string | undefined {
  const name = id.replace(/-[0-9a-f]{16}$/, '');
  return defaultId(namespace, name) === id ? name : undefined;
}

/** The ConfigMap that records these objects. It keeps the resourceVersion, so a stale write fails with a conflict. */
export function inventoryConfigMap(
  { namespace, name, id, configMap }: Inventory,
  refs: readonly ObjectRef[],
): KubeObject {
  const fresh = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace, name, labels: { [INVENTORY_ID]: id } } };
  return { ...(configMap ?? fresh), data: Object.fromEntries(refs.map((ref) => [keyOf(ref), ''])) };
}

export function recordsExactly(inventory: Inventory, refs: readonly ObjectRef[]): boolean {
  const recorded = new Set(inventory.refs.map(keyOf));
  const wanted = new Set(refs.map(keyOf));
  return (
    inventory.configMap !== undefined && recorded.size === wanted.size && [...wanted].every((key) => recorded.has(key))
  );
}

/** Some RBAC names hold characters that a ConfigMap's key cannot, or that would be read back as a colon. */
export function canRecord(ref: ObjectRef): boolean {
  const key = keyOf(ref);
  return /^[\w.-]{1,253}$/.test(key) && parseKey(key)?.name === ref.name;
}

function keyOf({ namespace, name, group, kind }: ObjectRef): string {
  return `${namespace}_${name.replaceAll(':', '__')}_${group}_${kind}`;
}

function parseKey(key: string): ObjectRef | undefined {
  const [, namespace = '', name, group = '', kind] = /^([^_]*)_(.+)_([^_]*)_([^_]+)$/.exec(key) ?? [];
  return name && kind ? { group, kind, namespace, name: name.replaceAll('__', ':') } : undefined;
}
