import { groupBy } from '../../model/collections.js';
import type { Problem } from '../../model/errors.js';
import { describeRef, groupKind, type KubeObject, refOf } from '../../model/object.js';
import { listSome } from '../../model/text.js';
import { hasEnded, runsToCompletion, taskStateOf } from '../../workloads/tasks.js';
import type { Change } from '../change.js';
import type { Prune } from './guards.js';
import { foreign } from './ownership-guards.js';

const FEWEST = 5;

// A commit or digest in hex, or kustomize's hash, perhaps several in a row.
const HASH_SUFFIX = /(?:[-.](?:[0-9a-f]{7,64}|[2456789bcdfghkmt]{10}))+$/;

export interface MassPruneContext {
  steps: readonly Change[];
  inventoryId?: string;
  /** Named files and directories that hold no object. */
  blank: readonly string[];
}

/** Refuses a plan that looks like a broken pipe or the wrong namespace. */
export function massPruneProblem(
  prunes: readonly Prune[],
  { steps, inventoryId, blank }: MassPruneContext,
): Problem | undefined {
  const ours = prunes.filter(
    ({ object }) => !foreign(object, inventoryId) && !(runsToCompletion(object) && hasEnded(taskStateOf(object, []))),
  );
  const members = groupBy(steps, ({ object }) => familyOf(object));
  const counted = [...groupBy(ours, ({ object }) => familyOf(object))].flatMap(([family, old]) =>
    areVersions(old) ? old.filter(({ object }) => !members.get(family)?.some((step) => isNewer(step, object))) : old,
  );
  const doomed = counted.filter(({ spared }) => !spared).map(({ object }) => describeRef(refOf(object)));
  const owned = counted.length + steps.filter(({ write, task }) => write.live && !task).length;

  const wayOut = 'If that is what you want, pass --allow-mass-prune.';
  if (doomed.length > 0 && blank.length > 0) {
    return {
      file: blank[0],
      message: `this holds no objects, and the deploy would prune ${listSome(doomed)}. Check what wrote it. ${wayOut}`,
    };
  }
  if (doomed.length < FEWEST || doomed.length * 2 <= owned) return undefined;
  const what = `${doomed.length} of the ${owned} objects that it owns: ${listSome(doomed)}`;
  return { message: `This deploy would prune ${what}. Check the input and the namespace. ${wayOut}` };
}

/** Versions come from one deploy each. Names that were made together, such as those of tenants, only look alike. */
function areVersions(family: readonly Prune[]): boolean {
  const times = new Set(family.map(({ object }) => object.metadata.creationTimestamp));
  return times.size === family.length || family.every(({ object }) => object.metadata.generateName);
}

/** What successive versions of one object have in common. */
function familyOf(object: KubeObject): string {
  const { namespace, name = '', generateName } = object.metadata;
  const stem = generateName?.replace(/[-.]$/, '') ?? name;
  return `${groupKind(object)}/${namespace}/${stem.replace(HASH_SUFFIX, '')}`;
}

function isNewer({ write: { live } }: Change, than: KubeObject): boolean {
  return !live || (live.metadata.creationTimestamp ?? '') > (than.metadata.creationTimestamp ?? '');
}
