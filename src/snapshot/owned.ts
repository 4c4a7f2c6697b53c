import type { Session } from '../engine/session.js';
import { hasStatus } from '../kube/errors.js';
import { formatDuration } from '../model/duration.js';
import { DavitError } from '../model/errors.js';
import { groupKind, type ObjectRef, refKey } from '../model/object.js';
import { isCustomGroup, type ResourceType, TYPES } from '../model/resource-type.js';
import { formatSelector } from '../model/selector.js';
import { listSome } from '../model/text.js';
import { sleep } from '../model/time.js';
import { type Inventory, parseInventory } from '../plan/inventory.js';
import type { Kinds } from '../plan/kinds.js';
import { prunableTypes, wasApplied } from '../plan/prune/candidates.js';
import type { Candidate } from '../plan/prune/guards.js';
import type { Resource } from '../plan/resources.js';
import { discoverKinds } from './load.js';
import type { Reads } from './reads.js';

const STRAGGLER_MS = 15_000;

export interface Owned {
  objects: Candidate[];
  /** Recorded in the inventory, and known not to exist. */
  gone: ObjectRef[];
}

/** Everything that was applied in the scope, of every kind. */
export async function readApplied(session: Session, reads: Reads, kinds: Kinds): Promise<Owned> {
  const { scope, fieldManager } = session.settings;
  const unread: Unread[] = [];
  const listings = prunableTypes(kinds, scope).map((type) => ({
    type,
    listing: reads.listMetadata(type, scope.namespace, formatSelector(scope.selector)),
  }));
  // Behind a custom kind may be a server or a webhook that hangs. Counting from the built-in kinds' answers tells that
  // from an outage of the whole API, which is waited out.
  const builtIn = listings.filter(({ type }) => !isCustomGroup(type.group));
  const overdue = Promise.allSettled(builtIn.map(({ listing }) => listing))
    .then(() => sleep(STRAGGLER_MS, session.signal))
    .then(() => new DavitError(`no answer within ${formatDuration(STRAGGLER_MS)}`));
  overdue.catch(() => {});
  const lists = listings.map(async ({ type, listing }) => {
    const listed = await Promise.race([listing, overdue]);
    if (Array.isArray(listed))
      return listed.filter((object) => wasApplied(object, fieldManager)).map((object) => ({ type, object }));
    unread.push({ type, error: listed });
    return [];
  });
  const objects = (await Promise.all(lists)).flat();
  warnOfUnread(session, unread, kinds.unavailable);
  return { objects, gone: [] };
}

export async function readInventory({ cluster, settings, signal }: Session): Promise<Inventory | undefined> {
  const { namespace, inventory: name } = settings;
  if (name === undefined) return undefined;
  return parseInventory(namespace, name, await cluster.get(TYPES.configMap, { namespace, name }, { signal }));
}

/** What the inventory records beyond the set's present members. */
export async function readRecorded(
  session: Session,
  reads: Reads,
  known: Kinds,
  inventory: Inventory,
  members: readonly Resource[],
): Promise<Owned> {
  const declared = new Set(members.map(({ ref }) => refKey(ref)));
  const dropped = inventory.refs.filter((ref) => !declared.has(refKey(ref)));
  // Striking an object off is final, so make sure that its kind was not added a moment ago.
  const kinds = dropped.every((ref) => known.find(ref)) ? known : await discoverKinds(session);
  const wanted = dropped.flatMap((ref) => {
    const type = kinds.find(ref);
    return type ? { type, ref } : [];
  });
  const { objects, unread } = await reads.find(wanted);

  const unavailable = kinds.unavailable.filter((version) =>
    dropped.some(({ group }) => version.startsWith(`${group}/`)),
  );
  warnOfUnread(session, unread, unavailable);
  const unreadKeys = new Set(unread.map(({ ref }) => refKey(ref)));
  const isKnown = (ref: ObjectRef) =>
    !unreadKeys.has(refKey(ref)) && !unavailable.some((version) => version.startsWith(`${ref.group}/`));
  return {
    objects: wanted.flatMap(({ type, ref }) => {
      const object = objects.get(refKey(ref));
      return object ? { type, object } : [];
    }),
    gone: dropped.filter((ref) => isKnown(ref) && !objects.has(refKey(ref))),
  };
}

interface Unread {
  type: ResourceType;
  error: DavitError;
}

function warnOfUnread({ notice }: Session, unread: readonly Unread[], unavailable: readonly string[] = []): void {
  const forbidden = new Set<string>();
  for (const { type, error } of unread) {
    if (hasStatus(error, 403)) forbidden.add(groupKind(type));
    else notice('warning', `${groupKind(type)} is not pruned, since it could not be listed: ${error.message}`);
  }
  if (forbidden.size > 0) {
    const kinds = [...forbidden].sort();
    notice('warning', `These kinds are not pruned, since this account may not list them: ${listSome(kinds, 40)}`);
    if (kinds.length > 40) notice('debug', `Kinds that may not be listed: ${kinds.join(', ')}`);
  }
  if (unavailable.length > 0) {
    notice(
      'warning',
      `The kinds of ${unavailable.join(', ')} are not pruned, since their API server is not answering.`,
    );
  }
}
