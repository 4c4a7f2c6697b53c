import type { Cluster, ListOptions } from '../kube/cluster.js';
import { hasStatus } from '../kube/errors.js';
import { groupBy } from '../model/collections.js';
import { DavitError } from '../model/errors.js';
import type { Masker } from '../model/masking.js';
import { groupKind, type KubeObject, type ObjectRef, refKey, refOf } from '../model/object.js';
import type { ResourceType } from '../model/resource-type.js';
import { HISTORY_OF } from '../model/stored-keys.js';
import type { Listing, Lookup, Unreadable } from '../plan/snapshot.js';

export interface ReadContext {
  cluster: Cluster;
  signal: AbortSignal;
  masker: Masker;
  notice(level: 'debug', message: string): void;
}

export interface Wanted {
  type: ResourceType;
  ref: ObjectRef;
}

/** One look at the cluster, in which nothing is listed twice. */
export interface Reader extends ReadContext {
  list(type: ResourceType, namespace: string, labelSelector?: string): Promise<Listing>;
  /** If the whole kind has been listed already, that list is returned, whatever the selector. */
  listMetadata(type: ResourceType, namespace: string, labelSelector?: string): Promise<Listing>;
  /** The result has an entry for each wanted object, by `refKey`. */
  lookUp(wanted: readonly Wanted[], options?: { metadataOnly: boolean }): Promise<Record<string, Lookup>>;
}

/** For kinds whose lists tend to be large, up to this many objects are fetched by name instead. */
const MAX_BY_NAME = 8;

export function createReader({ cluster, signal, masker, notice }: ReadContext): Reader {
  const lists = new Map<string, Promise<Listing>>();
  const keyOf = (type: ResourceType, namespace: string) => `${groupKind(type)}/${type.version}/${namespace}`;

  function unreadable(error: unknown): Unreadable {
    signal.throwIfAborted();
    if (!(error instanceof DavitError)) throw error;
    return { state: 'unreadable', forbidden: hasStatus(error, 403), message: error.message };
  }

  async function fetchList(type: ResourceType, namespace: string, options: ListOptions): Promise<Listing> {
    try {
      return { type, namespace, state: 'found', objects: await cluster.list(type, namespace, { ...options, signal }) };
    } catch (error) {
      // The kind itself is not served: its CRD has not been created yet, or was just deleted.
      if (hasStatus(error, 404)) return { type, namespace, state: 'found', objects: [] };
      return { type, namespace, ...unreadable(error) };
    }
  }

  const list: Reader['list'] = (type, namespace, labelSelector) => {
    const key = keyOf(type, namespace) + (labelSelector ? `?${labelSelector}` : '');
    // The bodies of releases are large, and part of no set.
    const fallback = groupKind(type) === 'Secret' ? `!${HISTORY_OF}` : undefined;
    const listing = lists.get(key) ?? fetchList(type, namespace, { labelSelector: labelSelector || fallback });
    lists.set(key, listing);
    return listing;
  };

  const listMetadata: Reader['listMetadata'] = (type, namespace, labelSelector) => {
    const key = `${keyOf(type, namespace)}/metadata?${labelSelector ?? ''}`;
    const listing =
      lists.get(keyOf(type, namespace)) ??
      lists.get(key) ??
      fetchList(type, namespace, { metadataOnly: true, labelSelector: labelSelector || undefined });
    lists.set(key, listing);
    return listing;
  };

  function toLookup(object: KubeObject | undefined): Lookup {
    if (!object) return { state: 'absent' };
    masker.addSecret(object);
    return { state: 'found', object };
  }

  const lookUp: Reader['lookUp'] = async (wanted, options) => {
    const result: Record<string, Lookup> = {};
    const get = async ({ type, ref }: Wanted) => {
      result[refKey(ref)] = await cluster.get(type, ref, { signal }).then(toLookup, unreadable);
    };
    const lookUpKind = async (group: Wanted[]) => {
      const [{ type, ref }] = group as [Wanted];
      const byName =
        !type.verbs.includes('list') || (group.length <= MAX_BY_NAME && (!type.namespaced || type.kind === 'Pod'));
      const listing = byName ? undefined : await (options?.metadataOnly ? listMetadata : list)(type, ref.namespace);
      if (listing?.state === 'found') {
        const objects = new Map(listing.objects.map((object) => [refOf(object).name, object]));
        for (const { ref } of group) result[refKey(ref)] = toLookup(objects.get(ref.name));
      } else if (!listing || listing.forbidden) {
        // A Role may allow get and not list.
        await Promise.all(group.map(get));
      } else {
        for (const { ref } of group)
          result[refKey(ref)] = { state: 'unreadable', forbidden: false, message: listing.message };
      }
    };
    await Promise.all([...groupBy(wanted, ({ type, ref }) => keyOf(type, ref.namespace)).values()].map(lookUpKind));
    return result;
  };

  return { cluster, signal, masker, notice, list, listMetadata, lookUp };
}

/** The objects that exist, by `refKey`. Throws if any of them cannot be read. */
export async function readObjects(reader: Reader, wanted: readonly Wanted[]): Promise<Map<string, KubeObject>> {
  const objects = new Map<string, KubeObject>();
  for (const [key, lookup] of Object.entries(await reader.lookUp(wanted))) {
    if (lookup.state === 'unreadable') throw new DavitError(lookup.message);
    if (lookup.state === 'found') objects.set(key, lookup.object);
  }
  return objects;
}
