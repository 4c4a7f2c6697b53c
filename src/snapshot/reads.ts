import type { Session } from '../engine/session.js';
import { hasStatus } from '../kube/errors.js';
import { groupBy } from '../model/collections.js';
import { DavitError } from '../model/errors.js';
import { groupKind, type KubeObject, type ObjectRef, refKey, refOf } from '../model/object.js';
import type { ResourceType } from '../model/resource-type.js';

/** A failure is a value here, so that no caller can take it for an empty list. */
export type Listing = KubeObject[] | DavitError;

export interface Wanted {
  type: ResourceType;
  ref: ObjectRef;
}

export interface Found {
  /** By `refKey`. An object that is neither here nor unread does not exist. */
  objects: Map<string, KubeObject>;
  unread: (Wanted & { error: DavitError })[];
}

/** One look at the cluster, in which nothing is listed twice. */
export interface Reads {
  list(type: ResourceType, namespace: string, labelSelector?: string): Promise<Listing>;
  /** May give whole objects, and ones that the selector does not match, if those have been asked for already. */
  listMetadata(type: ResourceType, namespace: string, labelSelector: string): Promise<Listing>;
  find(wanted: readonly Wanted[]): Promise<Found>;
  /** Likewise, but it throws if any of them cannot be read. */
  findOrThrow(wanted: readonly Wanted[]): Promise<Found['objects']>;
}

/** Up to this many objects of a kind whose list is apt to be large are fetched by name instead. */
const FEW = 8;

export function createReads({ cluster, signal }: Session): Reads {
  const lists = new Map<string, Promise<Listing>>();
  const keyOf = (type: ResourceType, namespace: string) => `${groupKind(type)}/${type.version}/${namespace}`;

  function failure(error: unknown): DavitError {
    signal.throwIfAborted();
    if (error instanceof DavitError) return error;
    throw error;
  }

  // A 404 means that the kind itself is not served: its CRD is yet to be written, or was just deleted.
  const listing = (list: Promise<KubeObject[]>) => list.catch((error) => (hasStatus(error, 404) ? [] : failure(error)));

  function list(type: ResourceType, namespace: string, labelSelector?: string): Promise<Listing> {
    const key = keyOf(type, namespace) + (labelSelector ? `?${labelSelector}` : '');
    const result = lists.get(key) ?? listing(cluster.list(type, namespace, { labelSelector, signal }));
    lists.set(key, result);
    return result;
  }

  function listMetadata(type: ResourceType, namespace: string, labelSelector: string): Promise<Listing> {
    const options = { metadataOnly: true, labelSelector: labelSelector || undefined, signal };
    return lists.get(keyOf(type, namespace)) ?? listing(cluster.list(type, namespace, options));
  }

  async function find(wanted: readonly Wanted[]): Promise<Found> {
    const found: Found = { objects: new Map(), unread: [] };
    const getOne = async ({ type, ref }: Wanted) => {
      const object = await cluster.get(type, ref, { signal }).catch(failure);
      if (object instanceof DavitError) found.unread.push({ type, ref, error: object });
      else if (object) found.objects.set(refKey(ref), object);
    };
    const findAlike = async ([first, ...others]: Wanted[]) => {
      if (!first) return;
      const { type, ref } = first;
      const byName = others.length < FEW && (!type.namespaced || type.kind === 'Pod');
      const listed = byName ? undefined : await list(type, ref.namespace);
      if (Array.isArray(listed)) for (const object of listed) found.objects.set(refKey(refOf(object)), object);
      else if (!listed || hasStatus(listed, 403, 405)) await Promise.all([first, ...others].map(getOne));
      else found.unread.push(...[first, ...others].map((one) => ({ ...one, error: listed })));
    };
    await Promise.all([...groupBy(wanted, ({ type, ref }) => keyOf(type, ref.namespace)).values()].map(findAlike));
    return found;
  }

  async function findOrThrow(wanted: readonly Wanted[]): Promise<Found['objects']> {
    const { objects, unread } = await find(wanted);
    if (unread[0]) throw unread[0].error;
    return objects;
  }

  return { list, listMetadata, find, findOrThrow };
}
