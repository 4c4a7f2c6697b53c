// Finds out whether a deploy is the first of its set. plan/hooks/first-deploy.ts has the rule.

import { sampleOf } from '../../engine/releases/describe.js';
import { homeNamespaceOf, type Session } from '../../engine/session.js';
import { DavitError } from '../../model/errors.js';
import { describeRef, type KubeObject, type ObjectRef, refKey, refOf } from '../../model/object.js';
import type { Resource } from '../../model/resource.js';
import { isCustomGroup, TYPES } from '../../model/resource-type.js';
import { setIdOf } from '../../model/scope.js';
import { matchesSelector } from '../../model/selector.js';
import { wasApplied } from '../../plan/candidates.js';
import { notOursGuard } from '../../plan/guards/ownership.js';
import { showsLiveApplication, signOfUpgrade } from '../../plan/hooks/first-deploy.js';
import type { Occasion } from '../../plan/hooks/read.js';
import type { Kinds } from '../../plan/kinds.js';
import { foundIn } from '../../plan/snapshot.js';
import { isGood } from '../../releases/choose.js';
import { unfinishedInstall } from '../../releases/first-deploy.js';
import { type History, parseHistory } from '../../releases/history.js';
import { readHeaders } from '../../releases/read.js';
import { readInventory } from '../../snapshot/cluster-info.js';
import { listEveryKind } from '../../snapshot/owned.js';
import { createReader, type Reader } from '../../snapshot/reader.js';
import { taskStateOf } from '../../workloads/tasks.js';

export interface FoundOccasion {
  occasion: Occasion;
  /** Why it is an upgrade, if no release has succeeded, so that someone may expect a first deploy. */
  doubt?: string;
}

export interface Evidence {
  /** What a first deploy would write. Undefined for a chart that has not been rendered yet. */
  resources?: readonly Resource[];
  /** The objects of the Helm release that is taken over. */
  released: readonly ObjectRef[];
}

export async function findOccasion(session: Session, kinds: Kinds, evidence: Evidence): Promise<FoundOccasion> {
  const { settings } = session;
  const { resources = [], released } = evidence;
  const reader = createReader(session);
  const named = resources.filter(({ object }) => object.metadata.name !== undefined).map(({ ref }) => ref);
  const [history, declared, listed] = await Promise.all([
    historyOf(session),
    findLive(reader, kinds, [...named, ...released]),
    inventoryMembers(session, reader, kinds),
  ]);
  const hasSucceeded = history?.headers.some(isGood);
  const upgrade = (doubt: string): FoundOccasion => ({ occasion: 'upgrade', ...(!hasSucceeded && { doubt }) });

  const sample = settings.prune || settings.inventory ? undefined : sampleOf(resources.map(({ object }) => object));
  const recorded = history && unfinishedInstall(history, { sample });
  const unfinished =
    recorded?.openTasks && !(await isAnyDue(session, reader, recorded.openTasks)) ? undefined : recorded;
  const known = [declared, listed];
  // Every object may have been renamed. Only slow lists show that, so they come last.
  const mayBeRenamed = settings.prune && !settings.inventory && !unfinished && !signOfUpgrade(declared.live);
  if (mayBeRenamed) known.push(await appliedInScope(session, reader, kinds));

  const sign = signOfUpgrade(
    known.flatMap(({ live }) => live),
    unfinished,
  );
  if (sign) return upgrade(`${describeRef(refOf(sign))} ${unfinished ? 'was deployed by something else' : 'is live'}`);
  if (unfinished) return { occasion: 'install' };
  const [unread] = known.flatMap(({ unread }) => unread);
  if (unread) return upgrade(`${unread} could not be read`);
  // Of a set that has only hooks, nothing is ever live.
  const leavesNoSign = evidence.resources && !resources.some(({ object }) => showsLiveApplication(object));
  return leavesNoSign && (hasSucceeded ?? true) ? upgrade('no history shows otherwise') : { occasion: 'install' };
}

interface Found {
  live: KubeObject[];
  unread: string[];
}

/** Undefined if it is not kept or cannot be read. */
async function historyOf(session: Session): Promise<History | undefined> {
  if (session.settings.history === 0) return undefined;
  const address = { namespace: homeNamespaceOf(session), setId: setIdOf(session.settings.scope) };
  try {
    return parseHistory(address, await readHeaders(session, address), []);
  } catch (error) {
    session.signal.throwIfAborted();
    if (error instanceof DavitError) return undefined;
    throw error;
  }
}

/** Whether one of these tasks is known not to have succeeded. */
async function isAnyDue(session: Session, reader: Reader, tasks: readonly string[]): Promise<boolean> {
  const wanted = tasks.flatMap((task) => {
    const [kind, name = ''] = task.split('/');
    const type = [TYPES.job, TYPES.pod].find((it) => it.kind === kind);
    return type ? { type, ref: { group: type.group, kind: type.kind, namespace: homeNamespaceOf(session), name } } : [];
  });
  return Object.values(await reader.lookUp(wanted)).some((lookup) =>
    lookup.state === 'found' ? taskStateOf(lookup.object, []) !== 'succeeded' : lookup.state === 'absent',
  );
}

async function findLive(reader: Reader, kinds: Kinds, refs: readonly ObjectRef[]): Promise<Found> {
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

async function inventoryMembers(session: Session, reader: Reader, kinds: Kinds): Promise<Found> {
  const { namespace, inventory: name } = session.settings;
  if (name === undefined) return { live: [], unread: [] };
  // Planning reads it again, and explains why it cannot.
  const inventory = await readInventory(session, namespace, name).catch(() => session.signal.throwIfAborted());
  return inventory ? findLive(reader, kinds, inventory.refs) : { live: [], unread: [`ConfigMap/${name}`] };
}

async function appliedInScope({ settings }: Session, reader: Reader, kinds: Kinds): Promise<Found> {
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
