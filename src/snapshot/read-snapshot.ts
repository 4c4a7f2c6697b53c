// The snapshot is read in two parts, so that the dry runs can start while the slow lists for pruning are in flight.
import { uniqueBy } from '../model/collections.js';
import { groupKind, type ObjectRef, refKey, refOf } from '../model/object.js';
import type { Resource } from '../model/resource.js';
import { OWNING_INVENTORY } from '../model/stored-keys.js';
import { declaresReplicas, HORIZONTAL_POD_AUTOSCALER, mayAutoscale, wasAutoscaled } from '../plan/autoscalers.js';
import { pruneCandidates, wasApplied } from '../plan/candidates.js';
import type { PlannedChanges } from '../plan/changes.js';
import { deletedObjects } from '../plan/end-state.js';
import type { Inventory } from '../plan/inventory.js';
import type { Kinds } from '../plan/kinds.js';
import type { PlanOptions } from '../plan/options.js';
import type { LiveObject } from '../plan/plan.js';
import type { ClusterSnapshot, OwnedSnapshot, ResourceSnapshot } from '../plan/snapshot.js';
import { readCanary, readLeftovers } from './canary.js';
import { listEveryKind, readRecorded } from './owned.js';
import type { Reader } from './reader.js';
import { readRelated } from './related.js';
import { readResources } from './resources.js';
import { readTasks } from './tasks.js';

export interface SnapshotRequest {
  resources: readonly Resource[];
  kinds: Kinds;
  inventory?: Inventory;
  /** Further objects that may have left the set. */
  released?: readonly ObjectRef[];
  options: PlanOptions;
}

export interface SnapshotReads {
  /** What `planChanges` needs. */
  forChanges: Promise<ResourceSnapshot>;
  /** What `buildPlan` needs to decide about deletes, given those changes. */
  forDeletes(
    planned: PlannedChanges,
  ): Promise<Pick<ClusterSnapshot, 'owned' | 'related' | 'autoscalers' | 'leftovers' | 'canary'>>;
}

export function readSnapshot(reader: Reader, request: SnapshotRequest): SnapshotReads {
  const { resources, kinds, inventory, options } = request;
  const forChanges = Promise.all([
    readResources(reader, resources, kinds),
    readTasks(reader, kinds, resources, options.scope, inventory),
  ]).then(([live, tasks]) => ({ inventory, ...live, ...tasks }));
  const readingOwned = readOwned(reader, request, forChanges);
  // It is awaited in forDeletes, unless the caller fails first.
  readingOwned.catch(() => {});
  // Only the plan shows every place to search. Most are known now, and the reader keeps their lists for forDeletes,
  // which saves it a round trip.
  const declared = resources.map(({ ref }) => ref);
  readLeftovers(reader, declared, [], options).catch(() => {});

  return {
    forChanges,
    async forDeletes(planned) {
      const owned = await readingOwned;
      const candidates = pruneCandidates(planned, owned, options);
      const members = [...planned.changes.map(({ ref }) => ref), ...candidates.map(({ object }) => refOf(object))];
      const [related, autoscalers, leftovers, canary] = await Promise.all([
        readRelated(reader, kinds, deletedObjects(planned.changes, candidates), {
          ...options,
          changes: planned.changes,
        }),
        readAutoscalers(reader, kinds, planned, candidates),
        readLeftovers(reader, members, planned.filtered, options),
        options.canaryRequest && readCanary(reader, planned),
      ]);
      return { owned, related, autoscalers, leftovers, canary };
    },
  };
}

async function readOwned(
  reader: Reader,
  { resources, kinds, inventory, released = [], options }: SnapshotRequest,
  forChanges: Promise<ResourceSnapshot>,
): Promise<OwnedSnapshot> {
  const nothing = { listings: [], recorded: [], unavailable: [] };
  const refs = released.length > 0 ? uniqueBy([...(inventory?.refs ?? []), ...released], refKey) : inventory?.refs;
  const reading =
    (options.prune || options.helm?.release) && refs ? readRecorded(reader, kinds, refs, resources) : nothing;
  if (!inventory) {
    if (!options.prune) return nothing;
    const [listings, { recorded }] = await Promise.all([listEveryKind(reader, kinds, options.scope), reading]);
    return { listings, recorded, unavailable: kinds.unavailable };
  }
  const [recorded, { live }] = await Promise.all([reading, forChanges]);
  // An inventory that takes over existing objects may leave others of their set behind.
  const takesOver = resources.some(({ ref }) => {
    const lookup = live[refKey(ref)];
    return (
      lookup?.state === 'found' &&
      !lookup.object.metadata.annotations?.[OWNING_INVENTORY] &&
      wasApplied(lookup.object, options.fieldManager)
    );
  });
  return { ...recorded, listings: takesOver ? await listEveryKind(reader, kinds, options.scope) : [] };
}

/** Lists the autoscalers that matter to an object that declares `replicas`: those that may be pruned, or may be gone. */
function readAutoscalers(reader: Reader, kinds: Kinds, { changes }: PlannedChanges, candidates: readonly LiveObject[]) {
  const fixed = changes.filter(({ object }) => declaresReplicas(object));
  if (fixed.length === 0) return [];
  const hpa = kinds.find(HORIZONTAL_POD_AUTOSCALER);
  const lists = [
    ...candidates.filter(({ type }) => mayAutoscale(type)).map(({ type, object }) => ({ type, ...refOf(object) })),
    ...fixed.flatMap(({ ref, write: { method, live } }) =>
      hpa && method === 'server-side' && live && wasAutoscaled(live) ? { type: hpa, ...ref } : [],
    ),
  ];
  const distinct = uniqueBy(lists, ({ type, namespace }) => `${groupKind(type)}/${namespace}`);
  return Promise.all(distinct.map(({ type, namespace }) => reader.list(type, namespace)));
}
