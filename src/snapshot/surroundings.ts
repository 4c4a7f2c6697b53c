import type { Session } from '../engine/session.js';
import { hasStatus } from '../kube/errors.js';
import { uniqueBy } from '../model/collections.js';
import { groupOf, type KubeObject, refKey } from '../model/object.js';
import { type ResourceType, TYPES } from '../model/resource-type.js';
import type { Kinds } from '../plan/kinds.js';
import type { Plan } from '../plan/plan.js';
import { isScratch } from '../plan/prune/data.js';
import type { GuardContext } from '../plan/prune/guards.js';
import type { Surroundings } from '../plan/prune/surroundings.js';
import { readContents } from './contents.js';
import type { Reads } from './reads.js';

const WORKLOADS = [TYPES.deployment, TYPES.statefulSet, TYPES.daemonSet, TYPES.replicaSet, TYPES.job, TYPES.cronJob];

/** What the guards have to know before these objects may be deleted. */
export async function readSurroundings(
  { settings }: Session,
  reads: Reads,
  kinds: Kinds,
  doomed: readonly KubeObject[],
): Promise<Surroundings> {
  const lists: KubeObject[][] = [];
  const podsUnknownIn: string[] = [];
  const claimsUnknownIn: string[] = [];
  const read = async (namespace: string, type: ResourceType) => {
    const listed = await reads.list(type, namespace);
    if (Array.isArray(listed)) lists.push(listed);
    else if (type === TYPES.pvc) claimsUnknownIn.push(namespace);
    // A workload that is forbidden is no part of the set, and its pods still count. A broken list may hide a user.
    else if (type === TYPES.pod || !hasStatus(listed, 403)) podsUnknownIn.push(namespace);
  };
  // A cluster-scoped object may own a claim in any namespace.
  const typesIn = (namespace: string) => (namespace ? [TYPES.pvc, TYPES.pod, ...WORKLOADS] : [TYPES.pvc]);
  const namespaces = [...new Set(doomed.map(({ metadata }) => metadata.namespace ?? ''))];
  await Promise.all(namespaces.flatMap((namespace) => typesIn(namespace).map((type) => read(namespace, type))));

  const objects = uniqueBy(lists.flat(), ({ metadata }) => metadata.uid);
  const { owners, unknownIn } = await ownersOfClaims(reads, kinds, objects, doomed);
  const contents = settings.pruneData ? await readContents(reads, kinds, doomed) : undefined;
  return {
    objects: [...objects, ...owners],
    podsUnknownIn,
    claimsUnknownIn: [...claimsUnknownIn, ...unknownIn],
    contents,
  };
}

/** Climbs from each claim to its topmost owner, since a database's resource may own it through several others. */
async function ownersOfClaims(
  reads: Reads,
  kinds: Kinds,
  listed: readonly KubeObject[],
  doomed: readonly KubeObject[],
) {
  const known = new Map([...doomed, ...listed].map((object) => [object.metadata.uid, object]));
  const visited = new Set<string>();
  const owners: KubeObject[] = [];
  const unknownIn: string[] = [];

  let level = listed.filter((object) => object.kind === 'PersistentVolumeClaim' && !isScratch(object));
  while (level.length > 0) {
    const all = level.flatMap(({ metadata }) =>
      (metadata.ownerReferences ?? []).map((owner) => ({ ...owner, namespace: metadata.namespace ?? '' })),
    );
    const links = uniqueBy(all, ({ uid }) => uid).filter(({ uid }) => !visited.has(uid));
    for (const { uid } of links) visited.add(uid);

    const wanted = links.flatMap(({ uid, apiVersion, kind, name, namespace }) => {
      const type = known.has(uid) ? undefined : kinds.find({ group: groupOf(apiVersion), kind });
      return type ? { type, ref: { group: type.group, kind, name, namespace: type.namespaced ? namespace : '' } } : [];
    });
    const { objects, unread } = await reads.find(wanted);
    const found = wanted.flatMap(({ ref }) => objects.get(refKey(ref)) ?? []);
    owners.push(...found);
    // What cannot be read may belong to anything in its namespace, or to anything cluster-scoped.
    unknownIn.push(...unread.flatMap(({ ref }) => [ref.namespace, '']));
    level = [...found, ...links.flatMap(({ uid }) => known.get(uid) ?? [])];
  }
  return { owners, unknownIn };
}

export function guardContext(
  session: Session,
  plan: Pick<Plan, 'steps' | 'inventory'>,
  around: Surroundings,
  afterRollout: boolean,
): GuardContext {
  const { namespace, protectedNamespaces, pruneData } = session.settings;
  const home = namespace || session.cluster.defaultNamespace;
  return {
    steps: plan.steps,
    inventoryId: plan.inventory?.id,
    around,
    afterRollout,
    home,
    protectedNamespaces,
    pruneData,
  };
}
