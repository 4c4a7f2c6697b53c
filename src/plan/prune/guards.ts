import { describeRef, groupKind, type KubeObject, refKey, refOf } from '../../model/object.js';
import type { ResourceType } from '../../model/resource-type.js';
import { updatesOnDelete } from '../../workloads/rollout.js';
import { hasEnded, neverStarted, runsToCompletion, taskStateOf } from '../../workloads/tasks.js';
import type { Change } from '../change.js';
import { crdNameOf, isCrd } from '../kinds.js';
import { dataAtRisk } from './data.js';
import { inUseGuard } from './in-use.js';
import { foreign, holdsWhatStays, kept, type Spared } from './ownership-guards.js';
import { type Dependents, indexDependents, type Surroundings } from './surroundings.js';

/** A live object that has left the set. It may hold its metadata alone. */
export interface Candidate {
  type: ResourceType;
  object: KubeObject;
}

export interface Prune extends Candidate {
  spared?: Spared;
}

export interface GuardContext {
  steps: readonly Change[];
  around: Surroundings;
  /** The namespace of the lock and the inventory. */
  home: string;
  inventoryId?: string;
  protectedNamespaces: readonly string[];
  pruneData: boolean;
  /** For a plan made before the rollout: take the set's workloads to be what their manifests say. */
  afterRollout: boolean;
}

/** Puts each candidate before every guard. One that is spared already stays so. */
export function guard(candidates: readonly Prune[], context: GuardContext): Prune[] {
  if (candidates.length === 0) return [];
  const { around, steps } = context;
  const whole = new Map(around.objects.map((object) => [object.metadata.uid, object]));
  const liveMembers = steps.flatMap(({ write }) => write.live ?? []);
  const dependents = indexDependents([...around.objects, ...liveMembers, ...candidates.map(({ object }) => object)]);

  const prunes = candidates.map(({ type, object: listed, spared: earlier }): Prune => {
    const object = whole.get(listed.metadata.uid) ?? listed;
    const spared =
      earlier ??
      foreign(object, context.inventoryId) ??
      kept(object) ??
      holdsTheSet(object, context, dependents) ??
      protectedNamespace(object, context) ??
      runningTask(object, around) ??
      holdsData(object, context, dependents) ??
      holdsWhatStays(around.contents?.get(object.metadata.uid ?? ''), context.inventoryId);
    return { type, object, spared };
  });

  const going = prunes.filter(({ spared }) => !spared).map(({ object }) => object);
  const inUse = inUseGuard(staying(going, context, dependents), around.podsUnknownIn);
  const decided = prunes.map((prune) => ({ ...prune, spared: prune.spared ?? inUse(prune.object) }));
  return decided.map((prune) => ({ ...prune, spared: prune.spared ?? takesAlong(prune.object, decided, dependents) }));
}

function staying(
  going: KubeObject[],
  { around, steps, afterRollout }: GuardContext,
  dependents: Dependents,
): KubeObject[] {
  const replaced = afterRollout ? steps.filter(replacesItsPods).flatMap(({ write }) => write.live ?? []) : [];
  const gone = [...going, ...replaced].flatMap((object) => [object, ...dependents(object)]);
  const goneUids = new Set(gone.map(({ metadata }) => metadata.uid));
  // A CronJob's running Jobs stay, so only its own template gives way to the manifest's.
  const retemplated = new Set(afterRollout ? steps.filter(retemplatesCronJob).map(({ ref }) => refKey(ref)) : []);
  return [
    ...around.objects.filter((object) => !goneUids.has(object.metadata.uid) && !retemplated.has(refKey(refOf(object)))),
    ...steps.map(({ object, ref }) => ({ ...object, metadata: { ...object.metadata, name: ref.name } })),
  ];
}

function retemplatesCronJob({ type, intent }: Change): boolean {
  return type.kind === 'CronJob' && intent !== 'keep';
}

function replacesItsPods({ object, directives, intent }: Change): boolean {
  if (intent === 'rerun') return true;
  const rolls = ['Deployment.apps', 'StatefulSet.apps', 'DaemonSet.apps'].includes(groupKind(object));
  const waitsForAll = (directives.requiredRollout ?? 'full') === 'full';
  return rolls && waitsForAll && !updatesOnDelete(object);
}

/** Whether deleting `holder` deletes the object of this type and namespace. Owner references are not considered. */
function contains(holder: KubeObject, type: ResourceType, namespace: string | undefined): boolean {
  if (groupKind(holder) === 'Namespace') return holder.metadata.name === namespace;
  return isCrd(holder) && holder.metadata.name === crdNameOf(type);
}

export function holdsTheSet(
  object: KubeObject,
  { steps, home }: GuardContext,
  dependents: Dependents,
): Spared | undefined {
  const owned = new Set(dependents(object).map(({ metadata }) => metadata.uid));
  if (owned.size === 0 && object.metadata.namespace) return undefined;
  const held = steps.find(
    ({ type, ref, write }) =>
      contains(object, type, ref.namespace) || (write.live && owned.has(write.live.metadata.uid)),
  );
  if (held) return { guard: 'HoldsTheSet', message: `it still holds ${describeRef(held.ref)}, which is in the set` };
  const isHome = groupKind(object) === 'Namespace' && object.metadata.name === home;
  return isHome ? { guard: 'HoldsTheSet', message: "it holds this set's inventory or lock" } : undefined;
}

function protectedNamespace(object: KubeObject, { protectedNamespaces }: GuardContext): Spared | undefined {
  const namespace = object.metadata[groupKind(object) === 'Namespace' ? 'name' : 'namespace'] ?? '';
  if (!protectedNamespaces.includes(namespace)) return undefined;
  return { guard: 'ProtectedNamespace', message: `the namespace ${namespace} is protected` };
}

function runningTask(object: KubeObject, around: Surroundings): Spared | undefined {
  const unread = object.spec === undefined && ['Pod', 'Job.batch'].includes(groupKind(object));
  if (unread) return { guard: 'RunningTask', message: 'it may still be running, and its status could not be read' };
  if (!runsToCompletion(object) || hasEnded(taskStateOf(object, around.objects))) return undefined;
  if (neverStarted(object, around.objects)) return undefined;
  return { guard: 'RunningTask', message: 'it has not ended yet' };
}

function holdsData(
  object: KubeObject,
  { around, pruneData }: GuardContext,
  dependents: Dependents,
): Spared | undefined {
  const risk = pruneData ? undefined : dataAtRisk(object, around, dependents);
  return risk ? { guard: 'Data', message: `${risk}. Pass --prune-data to delete it` } : undefined;
}

/** A guard that spares an object is of no use if its Namespace, CRD or owner is deleted. */
function takesAlong(object: KubeObject, prunes: readonly Prune[], dependents: Dependents): Spared | undefined {
  const owned = new Set(dependents(object).map(({ metadata }) => metadata.uid));
  const lost = prunes.find(
    ({ type, object: other, spared }) =>
      spared &&
      !['Controlled', 'CopiedAnnotation'].includes(spared.guard) &&
      (contains(object, type, other.metadata.namespace) || owned.has(other.metadata.uid)),
  );
  return (
    lost?.spared && {
      guard: lost.spared.guard,
      message: `${describeRef(refOf(lost.object))} would go with it, and ${lost.spared.message}`,
    }
  );
}
