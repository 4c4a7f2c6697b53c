import { type ObjectRef, refOf } from '../../model/object.js';
import type { Prune } from './guards.js';
import type { Dependents } from './surroundings.js';

/** By UID, all that will go with the prunes, each with the pruned object that takes it along. */
export function doomedBy(prunes: readonly Prune[], dependents: Dependents): Record<string, ObjectRef> {
  const going = prunes.filter(({ spared }) => !spared).map(({ object }) => object);
  return Object.fromEntries(
    going.flatMap((object) => [object, ...dependents(object)].map(({ metadata }) => [metadata.uid, refOf(object)])),
  );
}
