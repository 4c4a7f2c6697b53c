import { hasStatus } from '../kube/errors.js';
import type { KubeObject } from '../model/object.js';
import { TYPES } from '../model/resource-type.js';
import { type Inventory, parseInventory } from '../plan/inventory.js';
import { indexKinds, type Kinds } from '../plan/kinds.js';
import type { ReadContext } from './reader.js';

export async function discoverKinds({ cluster, signal }: ReadContext): Promise<Kinds> {
  const { types, unavailable } = await cluster.discover({ signal });
  return indexKinds(types, unavailable);
}

/** `unknown` if the account may not read it, or if there is no target namespace. */
export type NamespaceState = KubeObject | 'absent' | 'unknown';

export async function readNamespace({ cluster, signal }: ReadContext, name: string): Promise<NamespaceState> {
  if (!name) return 'unknown';
  try {
    return (await cluster.get(TYPES.namespace, { namespace: '', name }, { signal })) ?? 'absent';
  } catch (error) {
    if (hasStatus(error, 403)) return 'unknown';
    throw error;
  }
}

/** Nothing can be planned without the inventory, so a failure to read it is thrown. */
export async function readInventory(
  { cluster, signal }: ReadContext,
  namespace: string,
  name: string,
): Promise<Inventory> {
  return parseInventory(namespace, name, await cluster.get(TYPES.configMap, { namespace, name }, { signal }));
}
