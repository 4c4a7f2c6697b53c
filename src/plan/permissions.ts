import { groupBy } from '../model/collections.js';
import type { Problem } from '../model/errors.js';
import { groupKind, refOf } from '../model/object.js';
import type { Resource } from '../model/resource.js';
import { type ResourceType, TYPES } from '../model/resource-type.js';
import { runsToCompletion } from '../workloads/tasks.js';
import type { ResourceChange } from './change.js';
import { type Inventory, recordsExactly } from './inventory.js';
import type { PlanOptions } from './options.js';
import type { Change, Prune } from './plan.js';
import { canRollBack } from './rollback.js';
import type { Permission } from './snapshot.js';

type Options = Pick<PlanOptions, 'engine' | 'rollbackOnFailure'>;

export function permissionsOn(
  type: ResourceType,
  { namespace, name }: Pick<Permission, 'namespace' | 'name'>,
  verbs: string[],
): Permission[] {
  if (!isNamespace(type) || !name) return verbs.map((verb) => ({ verb, type, namespace, name }));
  // The server authorizes a request that names a Namespace within that namespace, so a Role there can allow it. A
  // create names none. davit never needs to list them, because it can get each by name.
  const needed = verbs.filter((verb) => verb !== 'list');
  return needed.map((verb) => ({ verb, type, namespace: verb === 'create' ? '' : name, name }));
}

function isNamespace(type: ResourceType): boolean {
  return groupKind(type) === 'Namespace';
}

/** The permissions needed to make the changes and to judge them. */
export function changePermissions(changes: readonly ResourceChange[], options: Options): Permission[] {
  const hasService = changes.some(({ ref }) => groupKind(ref) === 'Service');
  return changes.flatMap((change) => {
    const { type, ref, directives } = change;
    // A Namespace that does not exist yet has no Roles, so only a ClusterRole can allow anything on it.
    const own = permissionsOn(type, ref, verbsFor(change, options)).map((permission) =>
      change.action === 'create' ? { ...permission, namespace: ref.namespace } : permission,
    );
    const listOf = (listed: ResourceType) => permissionsOn(listed, { ...ref, name: '' }, ['list']);
    // Only its pods show that the main container has exited.
    if (directives.mainContainer) return [...own, ...listOf(TYPES.pod)];
    // A Service with no pods passes only if its workload is seen to be scaled to zero.
    return hasService && type.group === 'apps' ? [...own, ...listOf(type)] : own;
  });
}

/** A guess for a resource whose live object could not be read, so that the kind of write is unknown. */
export function likelyPermissions({ type, ref, object }: Resource): Permission[] {
  // Most accounts that deploy a Namespace only change it, and must not be told to ask for a ClusterRole.
  if (isNamespace(type)) return permissionsOn(type, ref, ['patch']);
  return permissionsOn(type, ref, ['create', runsToCompletion(object) ? 'delete' : 'patch']);
}

/** The permissions needed to prune and to update the inventory. */
export function prunePermissions(plan: {
  changes: readonly Change[];
  prunes: readonly Prune[];
  inventory?: Inventory;
}): Permission[] {
  const { changes, prunes, inventory } = plan;
  // The guards read each object again just before it is deleted.
  const deletes = prunes.flatMap(({ type, object, skip }) =>
    skip ? [] : permissionsOn(type, refOf(object), ['get', 'delete']),
  );
  const declared = changes.map(({ ref }) => ref);
  if (!inventory || recordsExactly(inventory, declared)) return deletes;
  return [...deletes, ...permissionsOn(TYPES.configMap, inventory, [inventory.configMap ? 'update' : 'create'])];
}

function verbsFor(change: ResourceChange, { engine, rollbackOnFailure }: Options): string[] {
  const { action, write, directives, object } = change;
  if (action === 'keep') return [];
  // Stopping sidecars, fixing kubectl's last-applied annotation and rolling back are patches, whatever the method.
  const patches =
    directives.mainContainer || engine === 'kubectl' || (rollbackOnFailure && write.live && canRollBack(object));
  // After a conflict or a lost response, the object is read again.
  return ['get', ...writeVerbs(change), ...(patches ? ['patch'] : [])];
}

function writeVerbs({ action, write: { method } }: ResourceChange): string[] {
  if (action === 'create') return method === 'server-side' ? ['create', 'patch'] : ['create'];
  if (action === 'recreate') return ['delete', 'create'];
  return method === 'replace' ? ['update'] : ['patch'];
}

/** One problem for each Role that lacks permissions, with the rules to paste into it. */
export function permissionProblems(missing: readonly Permission[]): Problem[] {
  return [...groupBy(missing, ({ namespace }) => namespace)].map(([namespace, permissions]) => {
    const rules = [
      ...groupBy(permissions, ({ type }) => `- apiGroups: ["${type.group}"]\n  resources: ["${type.plural}"]`),
    ].map(
      ([rule, lacking]) =>
        `${rule}\n  verbs: [${[...new Set(lacking.map(({ verb }) => `"${verb}"`))].sort().join(', ')}]`,
    );
    const role = namespace ? `its Role in the namespace "${namespace}"` : 'its ClusterRole';
    // A Namespace that the account may not read may not exist.
    const alternative =
      namespace && permissions.every(({ type }) => isNamespace(type)) ? ', or to its ClusterRole' : '';
    return {
      message: `This account lacks permissions that davit needs. Add these rules to ${role}${alternative}:\n${rules.sort().join('\n')}`,
    };
  });
}
