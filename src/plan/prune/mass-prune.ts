import { groupBy } from '../../model/collections.js';
import type { Problem } from '../../model/errors.js';
import { describeRef, groupKind, type KubeObject, refOf } from '../../model/object.js';
import { listSome } from '../../model/text.js';
import type { Step } from '../step.js';
import { hasEnded, runStateOf, runsToCompletion } from '../tasks.js';
import type { Prune } from './guards.js';
import { foreign } from './ownership-guards.js';

const FEWEST = 5;

// A commit or digest in hex, or kustomize's hash, perhaps several in a row.
const HASH_SUFFIX = /(?:[-.](?:[0-9a-f]{7,64}|[2456789bcdfghkmt]{10}))+$/;

/** Refuses a plan that looks like a broken pipe or the wrong namespace. */
export function massPruneProblem(
  prunes: readonly Prune[],
  steps: readonly Step[],
  inventoryId: string | undefined,
): Problem | undefined {
  const families = groupBy(steps, ({ object }) => familyOf(object));
  const counted = prunes.filter(({ object }) => {
    if (runsToCompletion(object) && hasEnded(runStateOf(object, []))) return false;
    const superseded = families.get(familyOf(object))?.some((step) => isNewer(step, object));
    return !superseded && !foreign(object, inventoryId);
  });
  const doomed = counted.filter(({ spared }) => !spared).map(({ object }) => describeRef(refOf(object)));
  const owned = counted.length + steps.filter(({ write, task }) => write.live && !task).length;
  if (doomed.length < FEWEST || doomed.length * 2 <= owned) return undefined;
  return {
    message:
      `This deploy would prune ${doomed.length} of the ${owned} objects that it owns: ${listSome(doomed)}. ` +
      'Check the input and the namespace. If that is what you want, pass --allow-mass-prune.',
  };
}

/** What successive versions of one object have in common. */
function familyOf(object: KubeObject): string {
  const { namespace, name = '', generateName } = object.metadata;
  const stem = generateName?.replace(/[-.]$/, '') ?? name;
  return `${groupKind(object)}/${namespace}/${stem.replace(HASH_SUFFIX, '')}`;
}

function isNewer({ write: { live } }: Step, than: KubeObject): boolean {
  return !live || (live.metadata.creationTimestamp ?? '') > (than.metadata.creationTimestamp ?? '');
}
