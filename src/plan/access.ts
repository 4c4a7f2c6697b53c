import { groupBy } from '../model/collections.js';
import type { Problem } from '../model/errors.js';
import { groupKind, refOf } from '../model/object.js';
import { type ResourceType, TYPES } from '../model/resource-type.js';
import { runsToCompletion } from '../workloads/tasks.js';
import type { Change } from './change.js';
import { recordsExactly } from './inventory.js';
import type { Plan } from './plan.js';
import type { Resource } from './resources.js';
import { undoOrder } from './undo.js';

/** One thing that the account has to be allowed. */
export interface Permission {
  verb: string;
  type: ResourceType;
  namespace: string;
  name: string;
}

export interface AccessOptions {
  engine: 'native' | 'kubectl';
  rollbackOnFailure: boolean;
}

/** For writing the steps, and for judging them. */
export function stepNeeds(steps: readonly Change[], options: AccessOptions): Permission[] {
  const hasService = steps.some(({ ref }) => groupKind(ref) === 'Service');
  return steps.flatMap((step) => {
    const { type, ref, directives } = step;
    const own = needsOf(type, ref, verbsFor(step, options));
    const listOf = (listed: ResourceType) => needsOf(listed, { ...ref, name: '' }, ['list']);
    // Only its pods show that the main container has ended.
    if (directives.mainContainer) return [...own, ...listOf(TYPES.pod)];
    // A Service that has no pods passes only if its workload is seen to want none.
    return hasService && type.group === 'apps' ? [...own, ...listOf(type)] : own;
  });
}

/** For a member that could not be read, so that nobody knows which write it takes. */
export function blindNeeds({ type, ref, object }: Resource): Permission[] {
  return needsOf(type, ref, ['create', runsToCompletion(object) ? 'delete' : 'patch']);
}

/** For deleting what left the set, and for keeping the inventory. */
export function pruneNeeds({ steps, prunes, inventory }: Plan): Permission[] {
  const doomed = prunes.filter(({ spared }) => !spared);
  // The guards read each object once more, just before it is deleted.
  const needs = doomed.flatMap(({ type, object }) => needsOf(type, refOf(object), ['get', 'delete']));
  const members = steps.map(({ ref }) => ref);
  if (!inventory || recordsExactly(inventory, members)) return needs;
  return [...needs, ...needsOf(TYPES.configMap, inventory, [inventory.configMap ? 'update' : 'create'])];
}

export function needsOf(
  type: ResourceType,
  { namespace, name }: Pick<Permission, 'namespace' | 'name'>,
  verbs: string[],
): Permission[] {
  return verbs.map((verb) => ({ verb, type, namespace, name }));
}

function verbsFor(step: Change, { engine, rollbackOnFailure }: AccessOptions): string[] {
  const { intent, write, directives, object } = step;
  if (intent === 'keep') return [];
  // Sidecars are stopped, kubectl's record is mended and a change is undone by a patch, whatever the method.
  const patches =
    directives.mainContainer ||
    engine === 'kubectl' ||
    (rollbackOnFailure && write.live && undoOrder(object) !== undefined);
  // After a conflict or a lost answer, the object is read again.
  return ['get', ...writeVerbs(step), ...(patches ? ['patch'] : [])];
}

function writeVerbs({ intent, write }: Change): string[] {
  if (!write.live) return write.method === 'server-side' ? ['create', 'patch'] : ['create'];
  if (intent === 'rerun' || write.method === 'replace-force') return ['delete', 'create'];
  return write.method === 'replace' ? ['update'] : ['patch'];
}

/** One problem for each Role that lacks something, with the rules to paste into it. */
export function gapProblems(gaps: readonly Permission[]): Problem[] {
  return [...groupBy(gaps, ({ namespace }) => namespace)].map(([namespace, needs]) => {
    const rules = [
      ...groupBy(needs, ({ type }) => `- apiGroups: ["${type.group}"]\n  resources: ["${type.plural}"]`),
    ].map(
      ([rule, lacking]) =>
        `${rule}\n  verbs: [${[...new Set(lacking.map(({ verb }) => `"${verb}"`))].sort().join(', ')}]`,
    );
    const role = namespace ? `its Role in the namespace "${namespace}"` : 'its ClusterRole';
    return {
      message: `This account lacks permissions that davit needs. Add these rules to ${role}:\n${rules.sort().join('\n')}`,
    };
  });
}
