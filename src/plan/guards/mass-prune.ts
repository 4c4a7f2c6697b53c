import { groupBy } from '../../model/collections.js';
import type { Problem } from '../../model/errors.js';
import { describeRef, type KubeObject, refOf } from '../../model/object.js';
import { listSome } from '../../model/text.js';
import { hasEnded, runsToCompletion, taskStateOf } from '../../workloads/tasks.js';
import type { ResourceChange } from '../change.js';
import { familyOf } from '../family.js';
import type { Prune } from '../plan.js';
import { notOursGuard } from './ownership.js';

const MIN_PRUNES = 5;

export interface MassPruneContext {
  changes: readonly ResourceChange[];
  inventoryId?: string;
  /** Named files and directories that hold no object. */
  blank: readonly string[];
  /** How many declared objects could not be read. They are taken to exist. */
  uncompared?: number;
}

/** Rejects a plan that looks like the result of a broken pipe or a wrong namespace. */
export function massPruneProblem(
  prunes: readonly Prune[],
  { changes, inventoryId, blank, uncompared = 0 }: MassPruneContext,
): Problem | undefined {
  const ours = prunes.filter(
    ({ object }) =>
      !notOursGuard(object, inventoryId) &&
      !object.metadata.deletionTimestamp &&
      !(runsToCompletion(object) && hasEnded(taskStateOf(object, []))),
  );
  const declared = groupBy(changes, ({ object }) => familyOf(object));
  const counted = [...groupBy(ours, ({ object }) => familyOf(object))].flatMap(([family, old]) =>
    areVersions(old)
      ? old.filter(({ object }) => !declared.get(family)?.some((change) => isNewer(change, object)))
      : old,
  );
  const pruned = counted.filter(({ skip }) => !skip).map(({ object }) => describeRef(refOf(object)));
  const owned = counted.length + uncompared + changes.filter(({ write, task }) => write.live && !task).length;

  const advice = 'If that is what you want, pass --allow-mass-prune.';
  if (pruned.length > 0 && blank.length > 0) {
    return {
      file: blank[0],
      message: `this holds no objects, and the deploy would prune ${listSome(pruned)}. Check what wrote it. ${advice}`,
    };
  }
  if (pruned.length < MIN_PRUNES || pruned.length * 2 <= owned) return undefined;
  const what = `${pruned.length} of the ${owned} objects that it owns: ${listSome(pruned)}`;
  return { message: `This deploy would prune ${what}. Check the input and the namespace. ${advice}` };
}

/** Each version comes from a separate deploy. Objects created together, such as one per tenant, only look alike. */
function areVersions(family: readonly Prune[]): boolean {
  const times = new Set(family.map(({ object }) => object.metadata.creationTimestamp));
  return times.size === family.length || family.every(({ object }) => object.metadata.generateName);
}

function isNewer({ write: { live } }: ResourceChange, than: KubeObject): boolean {
  return !live || (live.metadata.creationTimestamp ?? '') > (than.metadata.creationTimestamp ?? '');
}
