import type { Session } from '../engine/session.js';
import { hasStatus } from '../kube/errors.js';
import { uniqueBy } from '../model/collections.js';
import { DavitError, type Problem } from '../model/errors.js';
import { groupKind, type KubeObject, refKey } from '../model/object.js';
import { isCustomGroup, TYPES } from '../model/resource-type.js';
import type { Permission } from '../plan/access.js';
import { readInstanceDirectives } from '../plan/annotations.js';
import { crdNameOf, isCrd, type Kinds } from '../plan/kinds.js';
import type { Resource } from '../plan/resources.js';
import type { Reads } from './reads.js';

export interface LiveMembers {
  /** Those that could be read, each with what its CRD asks for, and its live object if there is one. */
  members: (Resource & { live?: KubeObject })[];
  gaps: Permission[];
  problems: Problem[];
}

export async function readMembers(
  session: Session,
  reads: Reads,
  members: readonly Resource[],
  kinds: Kinds,
): Promise<LiveMembers> {
  const wanted = members.flatMap(({ type, ref, object }) => {
    const served = kinds.find(type, type.version);
    return served && object.metadata.name !== undefined ? { type: served, ref } : [];
  });
  const [{ objects, unread }, inheriting] = await Promise.all([
    reads.find(wanted),
    withCrdDirectives(session, members),
  ]);

  const unreadKeys = new Set(unread.map(({ ref }) => refKey(ref)));
  const readable = inheriting.filter(({ ref }) => !unreadKeys.has(refKey(ref)));
  const result = readable.map((member) => ({ ...member, live: objects.get(refKey(member.ref)) }));
  for (const { live } of result) if (live) session.masker.addSecret(live);

  const forbidden = unread.filter(({ error }) => hasStatus(error, 403));
  const broken = uniqueBy(
    unread.filter(({ error }) => !hasStatus(error, 403)),
    ({ type }) => groupKind(type),
  );
  return {
    members: result,
    gaps: forbidden.flatMap(({ type, ref }) => ['get', 'list'].map((verb) => ({ verb, type, ...ref }))),
    problems: broken.map(({ type, error }) => ({ message: `${groupKind(type)} could not be read: ${error.message}` })),
  };
}

async function withCrdDirectives(session: Session, members: readonly Resource[]): Promise<Resource[]> {
  const names = new Set(members.filter(({ type }) => isCustomGroup(type.group)).map(({ type }) => crdNameOf(type)));
  const entries = [...names].map(async (name) => {
    const declared = members.find(({ object, ref }) => isCrd(object) && ref.name === name);
    const crd = declared?.object ?? (await readCrd(session, name));
    if (!crd) return [name, {}] as const;
    const { directives, faults } = readInstanceDirectives(crd);
    // A declared CRD's faults are reported with its file and line.
    if (faults.length > 0 && !declared) {
      throw new DavitError(faults.map(({ message }) => ({ message: `On the cluster's CRD ${name}, ${message}` })));
    }
    return [name, directives] as const;
  });
  const inherited = new Map(await Promise.all(entries));
  return members.map((member) => ({
    ...member,
    directives: { ...inherited.get(crdNameOf(member.type)), ...member.directives },
  }));
}

async function readCrd({ cluster, signal, notice }: Session, name: string): Promise<KubeObject | undefined> {
  try {
    return await cluster.get(TYPES.crd, { namespace: '', name }, { signal });
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    notice('info', `This account may not read the CRD ${name}, so any rollout conditions on it do not apply.`);
    return undefined;
  }
}
