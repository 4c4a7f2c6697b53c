// `delete` is the deploy of an empty set, after which davit forgets the set.
import { digObjects, digString } from '../model/json.js';
import { describeRef, groupKind, type KubeObject, type ObjectRef, refKey, refOf } from '../model/object.js';
import { TYPES } from '../model/resource-type.js';
import { OWNING_INVENTORY } from '../model/stored-keys.js';
import { listSome } from '../model/text.js';
import type { DeployPlan } from './build-plan.js';
import { homeNamespaceGuard } from './guards/home-namespace.js';
import { HELM_HOOK } from './hooks/read.js';
import type { Inventory } from './inventory.js';
import type { Kinds } from './kinds.js';
import { isImpliedNamespace } from './new-namespace.js';
import { permissionsOn } from './permissions.js';
import type { ForgetStage, Notice, Prune, Skip, Stage } from './plan.js';
import { absentIn, type OwnedSnapshot } from './snapshot.js';

export interface DeleteSnapshot {
  setId: string;
  kinds: Kinds;
  /** The ConfigMap of the set's history. */
  history?: KubeObject;
  /** Without the history, `delete` with no flags would mean another set, or miss objects of this one. */
  needsHistory?: boolean;
  /** What was applied in the set's scope, and is not the set's. */
  neighbours?: readonly ObjectRef[];
  namespace?: KubeObject;
  /** The metadata of all that is in the namespace. It is needed only with --prune-data. */
  contents: readonly KubeObject[] | 'unknown';
  /** The objects that the inventory or the current release names. */
  recorded: OwnedSnapshot['recorded'];
}

/** The guards that skip an object which is not the set's to delete, now or later. */
const LET_GO: readonly unknown[] = [
  'Controlled',
  'CopiedAnnotation',
  'Claimed',
  'KeepMarker',
  'EjsonKeys',
] satisfies Skip['guard'][];

/** What the inventory has to go on listing, so that another `delete` finds it. */
export function leftIn(
  inventory: Inventory | undefined,
  outcomes: readonly (ObjectRef & { action: string; reason?: string })[],
): ObjectRef[] {
  const settled = outcomes.filter(({ action, reason }) => action === 'pruned' || LET_GO.includes(reason));
  const keys = new Set(settled.map(refKey));
  return (inventory?.refs ?? []).filter((ref) => !keys.has(refKey(ref)));
}

/** Whether the set may take this Namespace with it, if the guards agree. */
export function ownsNamespace(namespace: KubeObject, inventory: Inventory | undefined): boolean {
  const owner = namespace.metadata.annotations?.[OWNING_INVENTORY];
  return owner ? owner === inventory?.id : isImpliedNamespace(namespace);
}

/** `empty` is the plan that deploys no objects. The result's `prunes` also has davit's own records, and the Namespace. */
export function planDelete(empty: DeployPlan, snapshot: DeleteSnapshot): DeployPlan {
  const { inventory, endState } = empty;
  const prunes = empty.guards.pruneData ? empty.prunes : keepingPasswords(empty.prunes, empty.guards.homeNamespace);
  const { setId, kinds, recorded, neighbours = [] } = snapshot;
  const absent = absentIn(recorded);
  const guards = { ...empty.guards, untilGone: true };
  const claimPrefixes = prunes.flatMap(({ object, skip }) =>
    skip ? [] : claimPrefixesOf(object, guards.homeNamespace),
  );
  const left = leftIn(inventory, [
    ...absent.map((ref) => ({ ...ref, action: 'pruned' })),
    ...prunes.map(({ object, skip }) => ({
      ...refOf(object),
      action: skip ? 'skipped' : 'pruned',
      reason: skip?.guard,
    })),
  ]);

  function planNamespace(object: KubeObject): Prune {
    const isStaying = ({ metadata }: KubeObject) => !endState?.pendingDeletion[metadata.uid ?? ''];
    const contents = snapshot.contents === 'unknown' ? snapshot.contents : snapshot.contents.filter(isStaying);
    const { skip } = homeNamespaceGuard(object, { setId, kinds, guards, claimPrefixes, contents, left });
    return { type: TYPES.namespace, object, skip };
  }
  const home = snapshot.namespace;
  const namespace = home && ownsNamespace(home, inventory) ? planNamespace(home) : undefined;
  const hasRest = [...prunes, namespace].some((prune) => prune?.skip && !LET_GO.includes(prune.skip.guard));
  // Repeating the command has to reach the rest of this set, and nothing else.
  const keepsHistory = neighbours.length > 0 || (hasRest && snapshot.needsHistory);
  const history = keepsHistory ? undefined : snapshot.history;
  const forgetsInventory = left.length === 0 || (namespace && !namespace.skip);
  const records = [forgetsInventory ? inventory?.configMap : undefined, history].flatMap((object): Prune[] =>
    object ? [{ type: TYPES.configMap, object }] : [],
  );

  const phase = 'prune';
  const forget: ForgetStage = { type: 'forget', phase, guards, inventory, history, namespace, claimPrefixes };
  const stages: Stage[] = [
    { type: 'prune', phase, prunes, guards },
    ...(inventory?.configMap ? [{ type: 'record', phase, inventory, add: [], remove: absent } as const] : []),
    forget,
  ];
  const all = [...prunes, ...records, ...(namespace ? [namespace] : [])];
  const names = listSome(neighbours.map(describeRef));
  const warnings = [
    neighbours.length > 0 && `These are not in the release, so they stay, and so does the history: ${names}.`,
    all.length === 0 && 'There is nothing to delete: the set has no objects.',
  ];
  const notices = warnings.flatMap((message): Notice[] => (message ? [{ level: 'warning', message }] : []));
  return { ...empty, stages, prunes: all, notices, ...unreadIn(recorded) };
}

/** Data that stays may be of no use without the password that a hook generated. */
function keepingPasswords(prunes: readonly Prune[], namespace: string): readonly Prune[] {
  const leavesData = prunes.some(
    ({ object, skip }) =>
      skip?.guard === 'Data' || skip?.guard === 'KeepMarker' || claimPrefixesOf(object, namespace).length > 0,
  );
  const message = 'it is a Helm hook, and may hold the password of data that stays. Pass --prune-data to delete it';
  return prunes.map((prune) =>
    leavesData && !prune.skip && groupKind(prune.object) === 'Secret' && prune.object.metadata.annotations?.[HELM_HOOK]
      ? { ...prune, skip: { guard: 'Data', message } }
      : prune,
  );
}

/** A deploy prunes what it can and warns of the rest. Here that would report a set as gone that still runs. */
function unreadIn(recorded: DeleteSnapshot['recorded']): Pick<DeployPlan, 'problems' | 'missingPermissions'> {
  const unread = recorded.flatMap(({ ref, type, lookup }) =>
    lookup.state === 'unreadable' ? { ref, type, ...lookup } : [],
  );
  return {
    missingPermissions: unread.flatMap(({ ref, type, forbidden }) =>
      type && forbidden ? permissionsOn(type, ref, ['get', 'delete']) : [],
    ),
    problems: unread.flatMap(({ ref: resource, type, forbidden, message }) =>
      type && forbidden ? [] : { resource, message: `it could not be read, so nothing was deleted: ${message}` },
    ),
  };
}

function claimPrefixesOf(object: KubeObject, namespace: string): string[] {
  if (groupKind(object) !== 'StatefulSet.apps' || object.metadata.namespace !== namespace) return [];
  return digObjects(object, 'spec', 'volumeClaimTemplates').map(
    (claim) => `${digString(claim, 'metadata', 'name')}-${object.metadata.name}-`,
  );
}
