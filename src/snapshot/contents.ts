import type { KubeObject } from '../model/object.js';
import { prunableTypes } from '../plan/candidates.js';
import { namespaceNameOf } from '../plan/graph/aliases.js';
import { crdNameOf, isCrd, type Kinds } from '../plan/kinds.js';
import { foundIn, type RelatedSnapshot } from '../plan/snapshot.js';
import type { Reader } from './reader.js';

/** Reads the metadata of everything in these Namespaces, and of every instance of these CRDs. */
export async function readContents(
  reader: Reader,
  kinds: Kinds,
  deleted: readonly KubeObject[],
): Promise<RelatedSnapshot['contents']> {
  const listingsOf = (holder: KubeObject) => {
    const name = holder.metadata.name ?? '';
    if (isCrd(holder))
      return kinds.all.filter((type) => crdNameOf(type) === name).map((type) => reader.listMetadata(type, ''));
    if (!namespaceNameOf(holder)) return [];
    return prunableTypes(kinds, { namespace: name }).map((type) => reader.listMetadata(type, name));
  };
  const entries = deleted.map(async (holder) => {
    const listings = await Promise.all(listingsOf(holder));
    const isComplete = listings.every(({ state }) => state === 'found');
    return [holder.metadata.uid ?? '', isComplete ? foundIn(listings).map(({ object }) => object) : 'unknown'] as const;
  });
  return Object.fromEntries(await Promise.all(entries));
}
