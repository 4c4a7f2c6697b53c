// The objects that `status` looks at: those of the current release, or else those that the cluster shows to be the set's.
import type { Session } from '../../engine/session.js';
import { groupKind, type KubeObject, type ObjectRef, refKey, refOf } from '../../model/object.js';
import type { Resource } from '../../model/resource.js';
import { TASK_OF_SET } from '../../model/stored-keys.js';
import { listSome } from '../../model/text.js';
import { briefMetadata } from '../../plan/brief-metadata.js';
import { appliedManifestOf, wasApplied } from '../../plan/candidates.js';
import { notOursGuard } from '../../plan/guards/ownership.js';
import type { Inventory } from '../../plan/inventory.js';
import type { Kinds } from '../../plan/kinds.js';
import { splitTasks } from '../../plan/no-tasks.js';
import { runsOnce } from '../../plan/rollback-scope.js';
import { foundIn } from '../../plan/snapshot.js';
import type { Body } from '../../releases/body.js';
import type { Header } from '../../releases/header.js';
import { listEveryKind, readRecorded } from '../../snapshot/owned.js';
import { createReader, type Reader } from '../../snapshot/reader.js';
import { isTask } from '../../workloads/tasks.js';
import { resolveStored } from './stored.js';

export interface Members {
  /** Without the tasks, which are found by their label. */
  resources: Resource[];
  /** The `refKey` of each resource that has no manifest to be compared with. */
  incomparable: ReadonlySet<string>;
  /** Those that are known only by name. */
  unseen: { ref: ObjectRef; drift: 'missing' | 'unknown'; message: string }[];
}

const NOT_SERVED = 'the cluster no longer serves this kind';

export function recordedMembers(session: Session, kinds: Kinds, header: Header, body: Body): Members {
  const { resources: all, filtered } = resolveStored(session, kinds, `release ${header.revision}`, body);
  const resources = splitTasks(all, { tasks: header.options.tasks !== false }).kept.filter(isJudged);
  const resolved = new Set([...all.map(({ ref }) => ref), ...filtered].map(refKey));
  const unserved = body.objects.filter((object) => !runsOnce(object) && !resolved.has(refKey(refOf(object))));
  const unseen = unserved.map((object) => ({ ref: refOf(object), drift: 'missing' as const, message: NOT_SERVED }));
  // Such a release does not record what its Secrets hold.
  const kept = header.options.keepSecrets ? resources.filter(({ ref }) => groupKind(ref) === 'Secret') : [];
  return { resources, incomparable: new Set(kept.map(({ ref }) => refKey(ref))), unseen };
}

/** A reader whose lists of metadata keep the whole last-applied annotation of what may belong to the set. */
export function createMemberReader(session: Session): Reader {
  const { fieldManager } = session.settings;
  return createReader(session, (object) =>
    wasApplied(object, fieldManager) && !notOursGuard(object, undefined) ? object : briefMetadata(object),
  );
}

/** Each is compared with its last-applied annotation, if it has one. The reader is from `createMemberReader`. */
export async function liveMembers(
  session: Session,
  reader: Reader,
  kinds: Kinds,
  inventory: Inventory | undefined,
): Promise<Members> {
  const { scope, fieldManager } = session.settings;
  const unseen: Members['unseen'] = [];
  let objects: KubeObject[];
  if (inventory) {
    const { recorded } = await readRecorded(reader, kinds, inventory.refs, []);
    objects = recorded.flatMap(({ lookup }) => (lookup.state === 'found' ? lookup.object : []));
    for (const { ref, lookup } of recorded.filter(({ ref }) => !['Pod', 'Job'].includes(ref.kind))) {
      if (lookup.state === 'absent') unseen.push({ ref, drift: 'missing', message: 'it does not exist' });
      if (lookup.state === 'unreadable') unseen.push({ ref, drift: 'unknown', message: whyUnread(lookup) });
    }
  } else {
    const listings = await listEveryKind(reader, kinds, scope);
    objects = foundIn(listings).flatMap(({ object }) => (wasApplied(object, fieldManager) ? object : []));
    const unlisted = listings.flatMap(({ state, type }) => (state === 'found' ? [] : groupKind(type)));
    // Of these, Secrets are what a set is likely to have.
    const names = listSome(unlisted.sort((a, b) => a.length - b.length));
    if (unlisted.length > 0) session.notice('warning', `These kinds could not be listed, and are not shown: ${names}.`);
  }

  const own = objects.filter(
    (object) => !notOursGuard(object, inventory?.id) && !object.metadata.labels?.[TASK_OF_SET],
  );
  const manifests = own.map((object) => ({ object, manifest: appliedManifestOf(object) }));
  const stubOf = ({ apiVersion, kind, metadata: { namespace, name, labels, annotations } }: KubeObject) => ({
    apiVersion,
    kind,
    metadata: { namespace, name, labels, annotations },
  });
  const declared = manifests.map(({ object, manifest }) => manifest ?? stubOf(object));
  return {
    resources: resolveStored(session, kinds, 'cluster', { objects: declared }).resources.filter(isJudged),
    incomparable: new Set(manifests.flatMap(({ object, manifest }) => (manifest ? [] : refKey(refOf(object))))),
    unseen,
  };
}

function isJudged({ object, directives }: Resource): boolean {
  return !isTask(object, directives) && !object.metadata.generateName;
}

export function whyUnread({ forbidden, message }: { forbidden: boolean; message: string }): string {
  return forbidden ? 'this account may not read it' : `it could not be read: ${message}`;
}
