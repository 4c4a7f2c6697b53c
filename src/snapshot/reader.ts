import type { Cluster, ListOptions } from '../kube/cluster.js';
import { hasStatus } from '../kube/errors.js';
import { isReadByName, nameSelector } from '../kube/selection.js';
import { groupBy } from '../model/collections.js';
import { DavitError } from '../model/errors.js';
import { stringifyJson } from '../model/json.js';
import type { Masker } from '../model/masking.js';
import { groupKind, type KubeObject, type ObjectRef, refKey, refOf } from '../model/object.js';
import type { ResourceType } from '../model/resource-type.js';
import { HISTORY_OF } from '../model/stored-keys.js';
import { briefMetadata } from '../plan/brief-metadata.js';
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

export type Selection = Omit<ListOptions, 'signal'>;

/** One look at the cluster, whose readers share their lists and lookups. */
export interface Reader extends ReadContext {
  list(type: ResourceType, namespace: string, labelSelector?: string): Promise<Listing>;
  /** If the whole kind has been listed already, that list is returned, whatever the selector. */
  listMetadata(type: ResourceType, namespace: string, labelSelector?: string): Promise<Listing>;
  /** Gives up, and returns undefined, as soon as the list turns out to be mostly of objects with other names. */
  listUnlessCrowded(type: ResourceType, namespace: string, names?: ReadonlySet<string>): Promise<Listing | undefined>;
  /** A list for one purpose, which is not shared. */
  select(type: ResourceType, namespace: string, selection: Selection): Promise<Listing>;
  /** Whether a list has shown that this account may list the kind there. */
  hasListed(type: ResourceType, namespace: string): boolean;
  /** The result has an entry for each wanted object, by `refKey`. */
  lookUp(wanted: readonly Wanted[], options?: { metadataOnly: boolean }): Promise<Record<string, Lookup>>;
}

/** For kinds whose lists tend to be large, up to this many objects are fetched by name instead. */
const MAX_BY_NAME = 8;
/** How much of others' objects a list may bring, before requests by name would cost less. */
const OTHERS_BYTES = { base: 2 ** 20, perWanted: 50_000 };

class CrowdedError extends Error {}

/** `abridge` gives what is kept of an object whose metadata is listed. */
export function createReader({ cluster, signal, masker, notice }: ReadContext, abridge = briefMetadata): Reader {
  /** Undefined stands for a list that was given up. */
  const lists = new Map<string, Promise<Listing | undefined>>();
  const listed = new Set<string>();
  const gets = new Map<string, Promise<Lookup>>();
  const keyOf = (type: ResourceType, namespace: string) => `${groupKind(type)}/${type.version}/${namespace}`;
  // The bodies of releases are large, and part of no set.
  const wholeOf = (type: ResourceType) => (groupKind(type) === 'Secret' ? `!${HISTORY_OF}` : undefined);

  function unreadable(error: unknown): Unreadable {
    signal.throwIfAborted();
    if (!(error instanceof DavitError)) throw error;
    return { state: 'unreadable', forbidden: hasStatus(error, 403), message: error.message };
  }

  const select: Reader['select'] = async (type, namespace, selection) => {
    try {
      const objects = await cluster.list(type, namespace, { ...selection, signal });
      // A Role may allow a list only by name.
      if (!selection.fieldSelector) listed.add(keyOf(type, namespace));
      return { type, namespace, state: 'found', objects };
    } catch (error) {
      // The kind itself is not served: its CRD has not been created yet, or was just deleted.
      if (hasStatus(error, 404)) return { type, namespace, state: 'found', objects: [] };
      return { type, namespace, ...unreadable(error) };
    }
  };

  function shared(key: string, fetch: () => Promise<Listing>): Promise<Listing> {
    const listing = lists.get(key)?.then((earlier) => earlier ?? fetch()) ?? fetch();
    lists.set(key, listing);
    return listing;
  }

  const list: Reader['list'] = (type, namespace, labelSelector) =>
    shared(keyOf(type, namespace) + (labelSelector ? `?${labelSelector}` : ''), () =>
      select(type, namespace, { labelSelector: labelSelector || wholeOf(type) }),
    );

  const listMetadata: Reader['listMetadata'] = (type, namespace, labelSelector = '') => {
    const keyFor = (selector: string) => `${keyOf(type, namespace)}/metadata?${selector}`;
    const selection = { metadataOnly: true, labelSelector: labelSelector || undefined, keep: abridge };
    const own = () =>
      shared(keyFor(lists.has(keyFor('')) ? '' : labelSelector), () => select(type, namespace, selection));
    return lists.get(keyOf(type, namespace))?.then((whole) => whole ?? own()) ?? own();
  };

  const listUnlessCrowded: Reader['listUnlessCrowded'] = (type, namespace, names = new Set()) => {
    const begun = lists.get(keyOf(type, namespace));
    if (begun) return begun;
    let allowance = OTHERS_BYTES.base + OTHERS_BYTES.perWanted * names.size;
    const keep = (object: KubeObject) => {
      if (!names.has(refOf(object).name)) allowance -= stringifyJson(object).length;
      if (allowance < 0) throw new CrowdedError();
      return object;
    };
    const listing = select(type, namespace, { labelSelector: wholeOf(type), keep }).catch((error) => {
      if (!(error instanceof CrowdedError)) throw error;
      return undefined;
    });
    lists.set(keyOf(type, namespace), listing);
    return listing;
  };

  function toLookup(object: KubeObject | undefined): Lookup {
    if (!object) return { state: 'absent' };
    masker.addSecret(object);
    return { state: 'found', object };
  }

  function finderIn(listing: Listing): (ref: ObjectRef) => Lookup {
    if (listing.state === 'unreadable')
      return () => ({ state: 'unreadable', forbidden: listing.forbidden, message: listing.message });
    const objects = new Map(listing.objects.map((object) => [refOf(object).name, object]));
    return ({ name }) => toLookup(objects.get(name));
  }

  function get({ type, ref }: Wanted): Promise<Lookup> {
    const key = `${keyOf(type, ref.namespace)}/${ref.name}`;
    const lookup = gets.get(key) ?? cluster.get(type, ref, { signal }).then(toLookup, unreadable);
    gets.set(key, lookup);
    return lookup;
  }

  /** A Role may allow list and not get. */
  async function getOrSelect(wanted: Wanted): Promise<Lookup> {
    const { type, ref } = wanted;
    const lookup = await get(wanted);
    if (lookup.state !== 'unreadable' || !lookup.forbidden) return lookup;
    const listing = await select(type, ref.namespace, { fieldSelector: nameSelector(ref.name) });
    return listing.state === 'unreadable' && listing.forbidden ? lookup : finderIn(listing)(ref);
  }

  /** How to look up objects of one kind and namespace. */
  async function chooseRead(
    group: readonly Wanted[],
    metadataOnly: boolean | undefined,
  ): Promise<(wanted: Wanted) => Lookup | Promise<Lookup>> {
    const [{ type, ref }] = group as [Wanted];
    const { namespace } = ref;
    const isFew = group.length <= MAX_BY_NAME;
    if (!type.verbs.includes('list') || (isFew && (!type.namespaced || type.kind === 'Pod'))) return get;
    if (isFew && isReadByName(type) && !lists.has(keyOf(type, namespace))) return getOrSelect;
    const names = new Set(group.map(({ ref }) => ref.name));
    const listing = await (metadataOnly ? listMetadata(type, namespace) : listUnlessCrowded(type, namespace, names));
    if (!listing) return getOrSelect;
    // A Role may allow get and not list.
    if (listing.state === 'unreadable' && listing.forbidden) return get;
    const find = finderIn(listing);
    return ({ ref }) => find(ref);
  }

  const lookUp: Reader['lookUp'] = async (wanted, options) => {
    const groups = [...groupBy(wanted, ({ type, ref }) => keyOf(type, ref.namespace)).values()];
    const entries = groups.map(async (group) => {
      const read = await chooseRead(group, options?.metadataOnly);
      return Promise.all(group.map(async (it) => [refKey(it.ref), await read(it)] as const));
    });
    return Object.fromEntries((await Promise.all(entries)).flat());
  };

  const hasListed: Reader['hasListed'] = (type, namespace) => listed.has(keyOf(type, namespace));
  return { cluster, signal, masker, notice, list, listMetadata, listUnlessCrowded, select, hasListed, lookUp };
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
