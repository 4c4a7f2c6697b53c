// Which sets a namespace has, and which of them holds an object that a deploy is about to take over.
import { hasStatus } from '../kube/errors.js';
import { groupBy } from '../model/collections.js';
import { type KubeObject, refKey, refOf } from '../model/object.js';
import { TYPES } from '../model/resource-type.js';
import { matchesSelector } from '../model/selector.js';
import { INVENTORY_ID, OWNING_INVENTORY } from '../model/stored-keys.js';
import { wasApplied } from '../plan/candidates.js';
import type { ResourceChange } from '../plan/change.js';
import { inventoryNameIn } from '../plan/inventory.js';
import type { PlanOptions } from '../plan/options.js';
import { permissionsOn } from '../plan/permissions.js';
import { foundIn, type Holder } from '../plan/snapshot.js';
import { currentOf } from '../releases/choose.js';
import { type History, type HistoryAddress, historyName } from '../releases/history.js';
import { listHistories, readBody, readHistory } from '../releases/read.js';
import { scopeOf } from '../releases/set-name.js';
import { storedOptionsOf } from '../releases/stored-options.js';
import { explainForbidden } from './permissions.js';
import { createReader, type ReadContext } from './reader.js';

/** Those of the whole namespace. An account that may not list ConfigMaps gets the one at this address, if any. */
export async function readHistories(context: ReadContext, address: HistoryAddress): Promise<History[]> {
  try {
    return await listHistories(context, address.namespace);
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
  }
  const required = permissionsOn(TYPES.configMap, { ...address, name: historyName(address) }, ['get', 'list']);
  const history = await explainForbidden(context, required, readHistory(context, address));
  return history.configMap ? [history] : [];
}

/** None, if they cannot be listed. */
export async function listInventories(context: ReadContext, namespace: string) {
  const listing = await createReader(context).listMetadata(TYPES.configMap, namespace, INVENTORY_ID);
  return foundIn([listing]).map(({ object: { metadata } }) => ({
    name: metadata.name ?? '',
    id: metadata.labels?.[INVENTORY_ID],
  }));
}

/** The other sets that hold live objects of these changes, by `refKey`. A deploy that takes nothing over reads nothing. */
export async function findHolders(
  context: ReadContext,
  changes: readonly ResourceChange[],
  inventoryId: string | undefined,
  { adopt, homeNamespace }: PlanOptions,
): Promise<Record<string, Holder>> {
  const live = adopt ? [] : changes.flatMap(({ write }) => write.live ?? []);
  const ownerOf = ({ metadata }: KubeObject) => metadata.annotations?.[OWNING_INVENTORY] || undefined;
  const isElsewhere = ({ metadata: { namespace = homeNamespace } }: KubeObject) => namespace !== homeNamespace;
  const claimed = live.filter((object) => (ownerOf(object) ?? inventoryId) !== inventoryId);
  const unclaimed = live.filter((object) => !ownerOf(object) && isElsewhere(object));

  const byInventory = [...groupBy(claimed, ownerOf)].map(async ([id = '', objects]) => {
    const namespaces = new Set([homeNamespace, ...objects.flatMap(({ metadata }) => metadata.namespace ?? [])]);
    const holder = await findInventory(context, id, [...namespaces]);
    return holder ? objects.map((object) => [refKey(refOf(object)), holder] as const) : [];
  });
  const byRelease = [...groupBy(unclaimed, (object) => refOf(object).namespace)].map(async ([namespace, objects]) => {
    const histories = await listHistories(context, namespace).catch((error: unknown) => {
      if (!hasStatus(error, 403)) throw error;
      return [];
    });
    return (await Promise.all(histories.map((history) => heldBy(context, history, objects)))).flat();
  });
  return Object.fromEntries((await Promise.all([...byInventory, ...byRelease])).flat());
}

async function findInventory(context: ReadContext, id: string, namespaces: string[]): Promise<Holder | undefined> {
  for (const namespace of namespaces) {
    const inventory =
      inventoryNameIn(id, namespace) ?? (await listInventories(context, namespace)).find((it) => it.id === id)?.name;
    if (inventory) return { namespace, inventory };
  }
  return undefined;
}

/** A set that prunes owns all that was applied in its scope. Any other owns only what its release has. */
async function heldBy(context: ReadContext, history: History, objects: readonly KubeObject[]) {
  const { namespace, set } = history;
  const current = currentOf(history);
  if (!current || !set || set.inventory || set.global) return [];
  const { prune, fieldManager } = storedOptionsOf(current);
  const body = prune === false ? await readBody(context, history, current) : undefined;
  const keys = body && 'objects' in body ? new Set(body.objects.map((object) => refKey(refOf(object)))) : undefined;
  const { selector } = scopeOf(set, namespace);
  return objects.flatMap((object) => {
    const key = refKey(refOf(object));
    const isHeld = keys?.has(key) ?? (wasApplied(object, fieldManager) && matchesSelector(object, selector));
    return isHeld ? [[key, { namespace, revision: current.revision } satisfies Holder] as const] : [];
  });
}
