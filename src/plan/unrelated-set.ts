import type { Problem } from '../model/errors.js';
import { describeRef, refOf } from '../model/object.js';
import type { Scope } from '../model/scope.js';
import { listSome } from '../model/text.js';
import { isWorkload } from '../workloads/rollout.js';
import { runsToCompletion } from '../workloads/tasks.js';
import type { ResourceChange } from './change.js';
import { familyOf } from './family.js';
import type { Prune } from './plan.js';

/** With no inventory a set owns its whole namespace, which surprises whoever deploys a second application there. */
export function unrelatedSetWarning(
  changes: readonly ResourceChange[],
  prunes: readonly Prune[],
  { namespace, inventory }: Scope,
): Problem[] {
  if (inventory || !namespace || changes.length === 0) return [];
  const families = new Set(changes.map(({ object }) => familyOf(object)));
  const pruned = prunes
    .filter(({ object, skip }) => !skip && !runsToCompletion(object) && !families.has(familyOf(object)))
    .map(({ object }) => refOf(object));
  const existing = changes.filter(({ write }) => write.live).map(({ ref }) => ref);
  const replacesEveryWorkload =
    pruned.some(isWorkload) && changes.some(({ ref }) => isWorkload(ref)) && !existing.some(isWorkload);
  if (pruned.length === 0 || (existing.length > 0 && !replacesEveryWorkload)) return [];
  const message =
    `This deploy deletes ${listSome(pruned.map(describeRef), 10)}, which may belong to another application. ` +
    `Without --inventory, it prunes all that was applied to the namespace "${namespace}" and is not in its input. ` +
    'To share a namespace, give each application its own --inventory NAME.';
  return [{ message }];
}
