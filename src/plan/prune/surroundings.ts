import { groupBy } from '../../model/collections.js';
import type { KubeObject } from '../../model/object.js';

/** The live objects around the candidates for pruning, which say whether something still needs one. */
export interface Surroundings {
  /** Pods, workloads, claims and the claims' owners. */
  objects: readonly KubeObject[];
  /** The namespaces whose pods, or whose claims, could not be read. '' stands for the whole cluster. */
  podsUnknownIn: readonly string[];
  claimsUnknownIn: readonly string[];
  /** By UID, what each Namespace or CRD holds. It is read only if those may be deleted at all. */
  contents?: ReadonlyMap<string, readonly KubeObject[] | 'unknown'>;
}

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
