import { retryOnConflict } from '../../apply/retry.js';
import { uniqueBy } from '../../model/collections.js';
import { refKey } from '../../model/object.js';
import { TYPES } from '../../model/resource-type.js';
import { inventoryConfigMap, parseInventory, recordsExactly } from '../../plan/inventory.js';
import type { RecordStage } from '../../plan/plan.js';
import { readInventory } from '../../snapshot/cluster-info.js';
import type { ExecutionContext } from '../context.js';
import { recordedInventory } from '../journal.js';
import { roomMaker } from '../releases/give-way.js';

export async function record(context: ExecutionContext, stage: RecordStage): Promise<void> {
  const { cluster, journal, signal } = context;
  const { namespace, name } = stage.inventory;
  const released = journal.entries.flatMap((entry) => (entry.type === 'released' ? entry.resource : []));
  const removed = new Set([...stage.remove, ...released].map(refKey));
  const lastKnown = recordedInventory(journal.entries) ?? stage.inventory;

  const inventory = await retryOnConflict(async (again) => {
    const current = again ? await readInventory(context, namespace, name) : lastKnown;
    const refs = uniqueBy([...current.refs, ...stage.add], refKey).filter((ref) => !removed.has(refKey(ref)));
    if (recordsExactly(current, refs)) return current;
    const verb = current.configMap ? 'replace' : 'create';
    const write = () => cluster[verb](TYPES.configMap, inventoryConfigMap(current, refs), { signal });
    return parseInventory(namespace, name, await roomMaker(context)(TYPES.configMap, namespace, write));
  }, signal);
  journal.append({ type: 'recorded', inventory });
}
