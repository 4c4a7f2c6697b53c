// Which live objects have left the set. The guards then decide which of them are deleted.
import { LAST_APPLIED, readLastApplied } from '../apply/merge/last-applied.js';
import { appliedServerSide, DEFAULT_MANAGER } from '../apply/merge/managers.js';
import { uniqueBy } from '../model/collections.js';
import { isJsonObject } from '../model/json.js';
import { controllerOf, describeRef, groupKind, type KubeObject, refOf } from '../model/object.js';
import type { ResourceType } from '../model/resource-type.js';
import type { Scope } from '../model/scope.js';
import { matchesSelector } from '../model/selector.js';
import { isHistoryRecord, TASK_OF_SET } from '../model/stored-keys.js';
import { listSome } from '../model/text.js';
import type { PlannedChanges } from './changes.js';
import { identityKey, isAlias, namespaceNameOf } from './graph/aliases.js';
import { notOursGuard } from './guards/ownership.js';
import type { Kinds } from './kinds.js';
import { sparedWith } from './no-tasks.js';
import type { PlanOptions } from './options.js';
import type { LiveObject, Notice } from './plan.js';
import { foundIn, type OwnedSnapshot } from './snapshot.js';

// Nobody deploys these. ControllerRevisions only copy their owner's annotation, and a Node is only ever labelled.
const NEVER_DEPLOYED = ['Event', 'Event.events.k8s.io', 'ControllerRevision.apps', 'Node'];
const MAX_NAMED = 40;

type Declared = Pick<PlannedChanges, 'resources' | 'filtered' | 'changes' | 'skipped'>;
type Options = Pick<PlanOptions, 'scope' | 'fieldManager' | 'prune' | 'spares' | 'tasks' | 'isReadOnly'>;

/** The kinds to search for objects that left a set with no inventory. */
export function prunableTypes(kinds: Kinds, { namespace }: Pick<Scope, 'namespace'>): ResourceType[] {
  return kinds.all.filter(
    (type) =>
      type.namespaced === (namespace !== '') &&
      type.verbs.includes('list') &&
      type.verbs.includes('delete') &&
      !NEVER_DEPLOYED.includes(groupKind(type)),
  );
}

/** The set's live objects that the input no longer has. */
export function pruneCandidates(declared: Declared, owned: OwnedSnapshot, options: Options): LiveObject[] {
  if (!options.prune) return [];
  const recorded = owned.recorded.flatMap(({ type, lookup }) =>
    type && lookup.state === 'found' ? { type, object: lookup.object } : [],
  );
  const members = options.scope.inventory
    ? recorded
    : [...applied(owned, options), ...recorded.filter(({ object }) => wasApplied(object, options.fieldManager))];
  const left = onceEach(undeclared(members, declared, options)).filter(({ object }) => !options.spares?.(object));
  if (options.tasks !== false) return left;
  const isSpared = sparedWith(
    declared.skipped,
    left.map(({ object }) => object),
  );
  return left.filter(({ object }) => !isSpared(object));
}

/** Warns about objects that have left the set, or may have, and that this deploy cannot prune. */
export function candidateNotices(declared: Declared, owned: OwnedSnapshot, options: Options): Notice[] {
  // The deploy will be another account's. What this one may not read is reported as not compared.
  const unread = (reads: Parameters<typeof unreadableNotices>[0]) =>
    unreadableNotices(
      reads.filter(({ forbidden }) => !(forbidden && options.isReadOnly)),
      owned.unavailable,
    );
  if (!options.scope.inventory) return unread(owned.listings);
  const recorded = owned.recorded.flatMap(({ type, lookup }) => (type ? { type, ...lookup } : []));
  const notices = unread(recorded);
  // A task that this deploy skips, such as a seed, does not join the inventory either.
  const filtered = declared.filtered.filter(({ kind }) => kind !== 'Pod' && kind !== 'Job');
  const orphans = undeclared(applied(owned, options), { ...declared, filtered }, options)
    .filter(({ object }) => !notOursGuard(object, undefined) && !object.metadata.deletionTimestamp)
    .map(({ object }) => describeRef(refOf(object)));
  if (orphans.length === 0) return notices;
  const message =
    `The inventory does not list these objects, which were applied earlier and are not in the input: ${listSome(orphans, MAX_NAMED)}. ` +
    'Deploys with this --inventory will never prune them. Delete any that belonged to this set.';
  return [...notices, { level: 'warning', message }];
}

/** Whether a deploy by davit or kubectl wrote this object. */
export function wasApplied(object: KubeObject, fieldManager = DEFAULT_MANAGER): boolean {
  const { annotations, labels } = object.metadata;
  if (annotations?.[LAST_APPLIED] !== undefined || labels?.[TASK_OF_SET] !== undefined) return true;
  return appliedServerSide(object, DEFAULT_MANAGER) || appliedServerSide(object, fieldManager);
}

/** The manifest in an object's last-applied annotation, under the object's own name. */
export function appliedManifestOf(object: KubeObject): KubeObject | undefined {
  const { metadata, ...rest } = readLastApplied(object) ?? {};
  if (!isJsonObject(metadata) || typeof rest.apiVersion !== 'string' || rest.kind !== object.kind) return undefined;
  const { namespace, name } = object.metadata;
  return { ...rest, apiVersion: rest.apiVersion, kind: object.kind, metadata: { ...metadata, namespace, name } };
}

function applied({ listings }: OwnedSnapshot, { fieldManager }: Options): LiveObject[] {
  return foundIn(listings).filter(({ object }) => wasApplied(object, fieldManager));
}

function undeclared(objects: readonly LiveObject[], { resources, filtered, changes }: Declared, { scope }: Options) {
  const names = new Set([...filtered, ...resources.map(({ ref }) => ref)].map(identityKey));
  const stored = new Set(changes.flatMap(({ write }) => (write.live ? storageKeysOf(write.live) : [])));
  return objects.filter(
    ({ object }) =>
      !names.has(identityKey(refOf(object))) &&
      !isHistoryRecord(object) &&
      !storageKeysOf(object).some((key) => stored.has(key)) &&
      (!object.metadata.deletionTimestamp || mayBeStuck(object)) &&
      matchesSelector(object, scope.selector),
  );
}

/** Of an alias and the object that stores it, the alias is the one that people apply and annotate. */
function onceEach(objects: readonly LiveObject[]): LiveObject[] {
  const aliases = objects.filter(({ object }) => isAlias(refOf(object)));
  return uniqueBy([...aliases, ...objects], ({ object }) => identityKey(refOf(object)));
}

/** An alias that davit does not know shares the UID of its original, or else its name and its place in etcd's history. */
function storageKeysOf({
  kind,
  metadata: { uid = '', namespace, name, resourceVersion, creationTimestamp },
}: KubeObject): string[] {
  return resourceVersion ? [uid, [kind, namespace, name, resourceVersion, creationTimestamp].join('/')] : [uid];
}

function mayBeStuck(object: KubeObject): boolean {
  return !controllerOf(object) && Boolean(object.metadata.finalizers?.length || namespaceNameOf(object));
}

function unreadableNotices(
  reads: readonly { type: ResourceType; state: string; forbidden?: boolean; message?: string }[],
  unavailable: readonly string[],
): Notice[] {
  const failed = reads.filter(({ state }) => state === 'unreadable');
  const forbidden = [...new Set(failed.flatMap(({ type, forbidden }) => (forbidden ? groupKind(type) : [])))].sort();
  const notices: Notice[] = [];
  const warn = (message: string) => notices.push({ level: 'warning', message });
  for (const { type, message } of failed.filter(({ forbidden }) => !forbidden)) {
    warn(`${groupKind(type)} is not pruned, since it could not be listed: ${message}`);
  }
  if (forbidden.length > 0) {
    warn(`These kinds are not pruned, since this account may not list them: ${listSome(forbidden, MAX_NAMED)}`);
  }
  if (forbidden.length > MAX_NAMED) {
    notices.push({ level: 'debug', message: `Kinds that may not be listed: ${forbidden.join(', ')}` });
  }
  if (unavailable.length > 0) {
    warn(`The kinds of ${unavailable.join(', ')} are not pruned, since their API server is not answering.`);
  }
  return notices;
}
