import { rewriting } from '../apply/retry.js';
import { uniqueBy } from '../model/collections.js';
import { type ObjectRef, refKey } from '../model/object.js';
import { TYPES } from '../model/resource-type.js';
import { parseInventory, recordOf, recordsExactly } from '../plan/inventory.js';
import type { Plan } from '../plan/plan.js';
import { readInventory } from '../snapshot/owned.js';
import type { Session } from './session.js';

/**
 * Changes the plan's inventory, if it has one. Objects are added before they are written and dropped after they are
 * deleted, so that wherever a deploy dies, the record holds all that exists.
 */
export async function amendInventory(
  { session, plan }: { session: Session; plan: Plan },
  { add = [], drop = [] }: { add?: readonly ObjectRef[]; drop?: readonly ObjectRef[] },
): Promise<void> {
  const { cluster, signal } = session;
  const dropped = new Set(drop.map(refKey));
  await rewriting(async (again) => {
    const inventory = again ? await readInventory(session) : plan.inventory;
    if (!inventory) return;
    const refs = uniqueBy([...inventory.refs, ...add], refKey).filter((ref) => !dropped.has(refKey(ref)));
    plan.inventory = inventory;
    if (recordsExactly(inventory, refs)) return;
    const stored = await cluster[inventory.configMap ? 'replace' : 'create'](
      TYPES.configMap,
      recordOf(inventory, refs),
      { signal },
    );
    plan.inventory = parseInventory(inventory.namespace, inventory.name, stored);
  }, signal);
}
