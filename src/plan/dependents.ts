import { groupBy } from '../model/collections.js';
import type { KubeObject } from '../model/object.js';

/** Finds what the garbage collector would delete along with an object. */
export type Dependents = (owner: KubeObject) => KubeObject[];

export function indexDependents(objects: readonly KubeObject[]): Dependents {
  const links = objects.flatMap((object) =>
    (object.metadata.ownerReferences ?? []).map(({ uid }) => ({ uid, object })),
  );
  const byOwner = groupBy(links, (link) => link.uid);
  return (owner) => {
    const found = new Set([owner]);
    for (const { metadata } of found) for (const link of byOwner.get(metadata.uid ?? '') ?? []) found.add(link.object);
    found.delete(owner);
    return [...found];
  };
}
