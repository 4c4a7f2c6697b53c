// What is live of a set, to tell a first deploy from a later one.
import { describeRef, type KubeObject, type ObjectRef, refKey } from '../model/object.js';
import { isCustomGroup, type ResourceType, TYPES } from '../model/resource-type.js';
import type { Scope } from '../model/scope.js';
import { matchesSelector } from '../model/selector.js';
import { wasApplied } from '../plan/candidates.js';
import { notOursGuard } from '../plan/guards/ownership.js';
import type { Kinds } from '../plan/kinds.js';
import type { PlanOptions } from '../plan/options.js';
import { foundIn } from '../plan/snapshot.js';
import { taskStateOf } from '../workloads/tasks.js';
import { readInventory } from './cluster-info.js';
import { listEveryKind } from './owned.js';
import type { Reader, Wanted } from './reader.js';

interface Found {
  live: KubeObject[];
  unread: string[];
}

/** From the `Kind/name` of a header. */
export function refsOf(names: readonly string[], namespace: string, types: readonly ResourceType[]): Wanted[] {
  return names.flatMap((text) => {
    const [kind = '', name = ''] = text.split('/');
    const type = types.find((it) => it.kind === kind && it.namespaced);
    return type ? { type, ref: { group: type.group, kind, namespace, name } } : [];
  });
}

/** Whether one of these tasks is known not to have succeeded. */
export async function isAnyDue(reader: Reader, namespace: string, tasks: readonly string[]): Promise<boolean> {
  const wanted = refsOf(tasks, namespace, [TYPES.job, TYPES.pod]);
  return Object.values(await reader.lookUp(wanted)).some((lookup) =>
    lookup.state === 'found' ? taskStateOf(lookup.object, []) !== 'succeeded' : lookup.state === 'absent',
  );
}

export async function findLive(reader: Reader, kinds: Kinds, refs: readonly ObjectRef[]): Promise<Found> {
  const wanted = refs.flatMap((ref) => {
    const type = kinds.find(ref);
    return type ? { type, ref } : [];
  });
  const lookups = await reader.lookUp(wanted, { metadataOnly: true });
  return {
    live: Object.values(lookups).flatMap((lookup) => (lookup.state === 'found' ? lookup.object : [])),
    unread: wanted.flatMap(({ ref }) => (lookups[refKey(ref)]?.state === 'unreadable' ? describeRef(ref) : [])),
  };
}

export async function inventoryMembers(
  reader: Reader,
  kinds: Kinds,
  { namespace, inventory: name }: Scope,
): Promise<Found> {
  if (name === undefined) return { live: [], unread: [] };
  // Planning reads it again, and explains why it cannot.
  const inventory = await readInventory(reader, namespace, name).catch(() => reader.signal.throwIfAborted());
  return inventory ? findLive(reader, kinds, inventory.refs) : { live: [], unread: [`ConfigMap/${name}`] };
}

export async function appliedInScope(
  reader: Reader,
  kinds: Kinds,
  settings: Pick<PlanOptions, 'scope' | 'fieldManager'>,
): Promise<Found> {
  const listings = await listEveryKind(reader, kinds, settings.scope);
  const isMember = (object: KubeObject) =>
    wasApplied(object, settings.fieldManager) &&
    matchesSelector(object, settings.scope.selector) &&
    !notOursGuard(object, undefined);
  return {
    live: foundIn(listings).flatMap(({ object }) => (isMember(object) ? object : [])),
    // What this account may not list, it has not deployed.
    unread: listings.flatMap((it) =>
      it.state === 'found' || it.forbidden || isCustomGroup(it.type.group) ? [] : `the list of ${it.type.plural}`,
    ),
  };
}
