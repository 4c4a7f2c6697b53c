import { groupBy } from '../model/collections.js';
import { groupKind, refKey } from '../model/object.js';
import type { Resource } from '../model/resource.js';
import { isCustomGroup, TYPES } from '../model/resource-type.js';
import { compareText } from '../model/text.js';
import { crdNameOf, isCrd, type Kinds } from '../plan/kinds.js';
import type { Listing, Lookup, ResourceSnapshot } from '../plan/snapshot.js';
import type { Reader } from './reader.js';

/** Reads the live version of each resource, and the CRDs that may have directives for them. */
export async function readResources(
  reader: Reader,
  resources: readonly Resource[],
  kinds: Kinds,
): Promise<Pick<ResourceSnapshot, 'live' | 'crds'>> {
  const live: Record<string, Lookup> = {};
  const wanted = resources.flatMap(({ type, ref, object }) => {
    const served = kinds.find(type, type.version);
    if (served && object.metadata.name !== undefined) return { type: served, ref };
    // Its CRD has not been created yet, or its name was just generated.
    live[refKey(ref)] = { state: 'absent' };
    return [];
  });
  const [found, crds] = await Promise.all([reader.lookUp(wanted), readCrds(reader, resources)]);
  return { live: { ...live, ...found }, crds };
}

async function readCrds(reader: Reader, resources: readonly Resource[]): Promise<Record<string, Lookup>> {
  const names = new Set(resources.filter(({ type }) => isCustomGroup(type.group)).map(({ type }) => crdNameOf(type)));
  for (const { object, ref } of resources) if (isCrd(object)) names.delete(ref.name);
  // One at a time, because a list of all CRDs can be many megabytes.
  const entries = [...names].map(async (name) => {
    const ref = { group: TYPES.crd.group, kind: TYPES.crd.kind, namespace: '', name };
    return Object.values(await reader.lookUp([{ type: TYPES.crd, ref }])).map((lookup) => [name, lookup] as const);
  });
  return Object.fromEntries((await Promise.all(entries)).flat());
}

/** For `watch`: a resource with a `generateName` stands for the newest object that was created from it. By `refKey`. */
export async function readNewestGenerated(
  reader: Reader,
  resources: readonly Resource[],
): Promise<Record<string, Lookup>> {
  const generated = resources.filter(({ object }) => object.metadata.name === undefined);
  const groups = groupBy(generated, ({ type, ref }) => `${groupKind(type)}/${type.version}/${ref.namespace}`);
  const entries = [...groups.values()].map(async (group) => {
    const [{ type, ref }] = group as [Resource];
    const prefixes = new Set(group.map(({ object }) => object.metadata.generateName));
    const listing = await reader.select(type, ref.namespace, {
      keep: (live) => (prefixes.has(live.metadata.generateName) ? live : undefined),
    });
    return group.map(({ ref, object }) => [refKey(ref), newestIn(listing, object.metadata.generateName)] as const);
  });
  return Object.fromEntries((await Promise.all(entries)).flat());
}

function newestIn(listing: Listing, generateName: string | undefined): Lookup {
  if (listing.state === 'unreadable') return listing;
  const newest = listing.objects
    .filter(({ metadata }) => metadata.generateName === generateName)
    .sort((a, b) => compareText(a.metadata.creationTimestamp, b.metadata.creationTimestamp))
    .at(-1);
  return newest ? { state: 'found', object: newest } : { state: 'absent' };
}
