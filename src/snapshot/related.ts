import { pilesUp, withoutManagedFields } from '../kube/selection.js';
import { uniqueBy } from '../model/collections.js';
import { controllerOf, groupOf, type KubeObject, refKey, refOf } from '../model/object.js';
import { type ResourceType, TYPES } from '../model/resource-type.js';
import { liveKeyOf } from '../plan/graph/live.js';
import { isEphemeral } from '../plan/guards/data.js';
import { keepMarkerGuard } from '../plan/guards/ownership.js';
import type { Kinds } from '../plan/kinds.js';
import type { Change } from '../plan/plan.js';
import { foundIn, type Listing, type RelatedSnapshot } from '../plan/snapshot.js';
import { isConfig } from '../workloads/config-values.js';
import { isWorkflow, WORKFLOW } from '../workloads/workflow.js';
import { readContents } from './contents.js';
import { listEndedPods, listPods } from './ended-pods.js';
import type { Reader } from './reader.js';
import { listReferrers, readCaller, readDependents } from './referrers.js';

const WORKLOADS = [TYPES.deployment, TYPES.statefulSet, TYPES.daemonSet, TYPES.replicaSet, TYPES.job, TYPES.cronJob];

/** Reads what the guards need to know before these objects may be deleted. */
export async function readRelated(
  reader: Reader,
  kinds: Kinds,
  deleted: readonly KubeObject[],
  { pruneData, homeNamespace, changes }: { pruneData: boolean; homeNamespace: string; changes: readonly Change[] },
): Promise<RelatedSnapshot> {
  // Only its status shows whether a Workflow has ended.
  const workflows = (deleted.some(isWorkflow) && kinds.find(WORKFLOW)) || [];
  // A cluster-scoped object may own a PVC in any namespace.
  const typesIn = (namespace: string) => (namespace ? [TYPES.pvc, ...WORKLOADS, workflows].flat() : [TYPES.pvc]);
  const namespaces = [...new Set(deleted.map(({ metadata }) => metadata.namespace ?? ''))];
  // What is skipped for good must not cost every deploy these reads.
  const likely = deleted.filter((object) => !controllerOf(object) && !keepMarkerGuard(object));
  const namespacesOfSet = [...new Set(changes.flatMap(({ ref }) => ref.namespace || []))];
  const uids = new Set(deleted.map(({ metadata }) => metadata.uid));
  const keep = (object: KubeObject) => (uids.has(object.metadata.uid) ? object : withoutManagedFields(object));
  const list = (type: ResourceType, namespace: string) =>
    pilesUp(type) ? reader.select(type, namespace, { keep }) : reader.list(type, namespace);
  const [pods, users, referrers, inFull, owned, caller] = await Promise.all([
    Promise.all(namespaces.filter(Boolean).map((namespace) => listPods(reader, namespace))),
    Promise.all(namespaces.flatMap((namespace) => typesIn(namespace).map((type) => list(type, namespace)))),
    listReferrers(reader, kinds, likely, homeNamespace),
    readInFull(reader, kinds, deleted),
    readDependents(reader, kinds, likely, namespacesOfSet),
    readCaller(reader, likely),
  ]);
  const listings = [...pods.map(({ listing }) => listing), ...users, ...referrers];
  const objectsIn = (some: readonly Listing[]) => foundIn(some).map(({ object }) => object);
  const read = [...objectsIn(listings), ...inFull];
  const { owners, unknownIn } = await readClaimOwners(reader, kinds, uniqueBy(read, liveKeyOf), deleted);
  const ended = await listEndedPods(reader, pods, deleted, [...read, ...owners, ...(owned.owned ?? [])]);

  const podsUnknownIn: string[] = [];
  const claimsUnknownIn: string[] = [];
  for (const listing of [...listings, ...ended]) {
    if (listing.state === 'found') continue;
    if (listing.type === TYPES.pvc) claimsUnknownIn.push(listing.namespace);
    // A forbidden workload is not part of the set, and its pods still count. Any other failure may hide a user.
    else if (listing.type === TYPES.pod || !listing.forbidden) podsUnknownIn.push(listing.namespace);
  }

  return {
    objects: [...uniqueBy([...read, ...objectsIn(ended)], liveKeyOf), ...owners],
    ...owned,
    caller,
    podsUnknownIn,
    claimsUnknownIn: [...claimsUnknownIn, ...unknownIn],
    contents: pruneData ? await readContents(reader, kinds, deleted) : undefined,
  };
}

/** Pruning lists only metadata, which does not show what an object names. A ConfigMap or Secret names nothing else. */
async function readInFull(reader: Reader, kinds: Kinds, deleted: readonly KubeObject[]): Promise<KubeObject[]> {
  const wanted = deleted.flatMap((object) => {
    const ref = refOf(object);
    const isMetadataOnly = Object.keys(object).every((key) => ['apiVersion', 'kind', 'metadata'].includes(key));
    const type = isMetadataOnly && !isConfig(ref) && !controllerOf(object) && kinds.find(ref);
    return type ? { type, ref } : [];
  });
  return Object.values(await reader.lookUp(wanted)).flatMap((lookup) =>
    lookup.state === 'found' ? lookup.object : [],
  );
}

/** Follows each PVC's owner references to the top, because a database's resource may own it through several others. */
async function readClaimOwners(
  reader: Reader,
  kinds: Kinds,
  listed: readonly KubeObject[],
  deleted: readonly KubeObject[],
) {
  const known = new Map([...deleted, ...listed].map((object) => [object.metadata.uid, object]));
  const visited = new Set<string>();
  const owners: KubeObject[] = [];
  const unknownIn: string[] = [];

  let level = listed.filter((object) => object.kind === 'PersistentVolumeClaim' && !isEphemeral(object));
  while (level.length > 0) {
    const all = level.flatMap(({ metadata }) =>
      (metadata.ownerReferences ?? []).map((owner) => ({ ...owner, namespace: metadata.namespace ?? '' })),
    );
    const references = uniqueBy(all, ({ uid }) => uid).filter(({ uid }) => !visited.has(uid));
    for (const { uid } of references) visited.add(uid);

    const wanted = references.flatMap(({ uid, apiVersion, kind, name, namespace }) => {
      const type = known.has(uid) ? undefined : kinds.find({ group: groupOf(apiVersion), kind });
      return type ? { type, ref: { group: type.group, kind, name, namespace: type.namespaced ? namespace : '' } } : [];
    });
    const lookups = await reader.lookUp(wanted);
    level = references.flatMap(({ uid }) => known.get(uid) ?? []);
    for (const { ref } of wanted) {
      const lookup = lookups[refKey(ref)];
      // An unreadable owner may itself belong to anything in its namespace, or to anything cluster-scoped.
      if (lookup?.state === 'unreadable') unknownIn.push(ref.namespace, '');
      if (lookup?.state !== 'found') continue;
      owners.push(lookup.object);
      level.push(lookup.object);
    }
  }
  return { owners, unknownIn };
}
