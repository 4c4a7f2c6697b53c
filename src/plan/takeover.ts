// What keeps a deploy from writing over another set.
import type { Problem } from '../model/errors.js';
import type { Scope } from '../model/scope.js';
import { OWNING_INVENTORY } from '../model/stored-keys.js';
import { listSome } from '../model/text.js';
import type { ResourceChange } from './change.js';
import type { Holder } from './snapshot.js';

const OR_ADOPT = 'or pass --adopt to take it over.';

/** `holder` is the other set that has the change's live object, if that could be found out. */
export function takeoverProblem(
  { write }: ResourceChange,
  holder: Holder | undefined,
  inventoryId: string | undefined,
  scope: Scope,
): string | undefined {
  if (holder && holder.namespace !== scope.namespace) {
    const set = holder.inventory ? `the inventory ${holder.inventory}` : `release ${holder.revision}`;
    const cause = `it belongs to ${set} of the namespace "${holder.namespace}"`;
    const isNamed = write.object.metadata.namespace === holder.namespace;
    return `${cause}. ${isNamed ? 'Correct the namespace in its manifest' : 'Take it out of this set'}, ${OR_ADOPT}`;
  }
  const owner = write.live?.metadata.annotations?.[OWNING_INVENTORY];
  if (!owner || owner === inventoryId) return undefined;
  const cause = `it belongs to the inventory ${holder?.inventory ?? owner}`;
  // Without an inventory, --adopt would make the whole namespace this set's, and prune the neighbours.
  if (!scope.inventory && scope.namespace) {
    return holder
      ? `${cause}. Pass --inventory ${holder.inventory}, as the deploy that wrote it did.`
      : `${cause}. Pass the --inventory that it was deployed with, or take it out of this set.`;
  }
  return holder
    ? `${cause}. If that is this set, pass --inventory ${holder.inventory}. If not, take it out of this set, ${OR_ADOPT}`
    : `${cause}. Take it out of this set, ${OR_ADOPT}`;
}

/** With an inventory, a manifest may name any namespace, and one that names the wrong one is no error. */
export function elsewhereWarning(changes: readonly ResourceChange[], { namespace }: Scope): Problem[] {
  const namespaces = [...new Set(changes.flatMap(({ ref }) => ref.namespace || []))];
  if (namespaces.length === 0 || namespaces.includes(namespace)) return [];
  const named = listSome(namespaces.map((name) => `"${name}"`));
  const message = `Nothing of this set goes to the target namespace "${namespace}": its manifests name ${named}. If that is a mistake, remove the namespace from them.`;
  return [{ message }];
}
