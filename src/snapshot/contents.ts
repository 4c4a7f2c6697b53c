import { groupKind, type KubeObject } from '../model/object.js';
import { crdNameOf, isCrd, type Kinds } from '../plan/kinds.js';
import { prunableTypes } from '../plan/prune/candidates.js';
import type { Surroundings } from '../plan/prune/surroundings.js';
import type { Reads } from './reads.js';

/** The metadata of all that is in these Namespaces, and of all instances of these CRDs. */
export async function readContents(
  reads: Reads,
  kinds: Kinds,
  doomed: readonly KubeObject[],
): Promise<Surroundings['contents']> {
  const listsOf = (holder: KubeObject) => {
    const name = holder.metadata.name ?? '';
    if (isCrd(holder))
      return kinds.all.filter((type) => crdNameOf(type) === name).map((type) => reads.listMetadata(type, '', ''));
    if (groupKind(holder) !== 'Namespace') return [];
    return prunableTypes(kinds, { namespace: name, selector: {} }).map((type) => reads.listMetadata(type, name, ''));
  };
  const entries = doomed.map(async (holder) => {
    const lists = await Promise.all(listsOf(holder));
    return [holder.metadata.uid ?? '', lists.every((list) => Array.isArray(list)) ? lists.flat() : 'unknown'] as const;
  });
  return new Map(await Promise.all(entries));
}
