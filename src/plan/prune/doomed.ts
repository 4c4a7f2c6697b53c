import { type KubeObject, type ObjectRef, refOf } from '../../model/object.js';
import { type Change, deletesFirst } from '../change.js';
import type { Prune } from './guards.js';
import type { Dependents } from './surroundings.js';

/** The live objects that are pruned, or deleted to be made anew. */
export function deletedBy({ steps, prunes }: { steps: readonly Change[]; prunes: readonly Prune[] }): KubeObject[] {
  return [
    ...prunes.filter(({ spared }) => !spared).map(({ object }) => object),
    ...steps.filter(deletesFirst).flatMap(({ write }) => write.live ?? []),
  ];
}

/** By UID, all that goes with these objects, each with the one that takes it along. */
export function doomedWith(deleted: readonly KubeObject[], dependents: Dependents): Record<string, ObjectRef> {
  return Object.fromEntries(
    deleted.flatMap((object) => [object, ...dependents(object)].map(({ metadata }) => [metadata.uid, refOf(object)])),
  );
}
