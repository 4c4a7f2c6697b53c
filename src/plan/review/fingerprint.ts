// A plan's fingerprint is the same for two plans that would do the same.
import type { DeletionPrint, Fingerprint, KeyRecipe, ObjectPrint } from '../../model/fingerprint.js';
import { type KubeObject, type ObjectRef, refKey, refOf } from '../../model/object.js';
import type { Resource } from '../../model/resource.js';
import type { DeployPlan } from '../build-plan.js';
import type { ClusterSnapshot } from '../snapshot.js';
import { printDeletions, printUnread, unlistedKinds } from './deletions.js';
import { type Digest, idOf, type Mask } from './digests.js';
import { flagsOf, type ReviewedOptions } from './flags.js';
import { printObjects } from './objects.js';

export interface Planned {
  /** The whole input, with the checks of a canary and the tasks that are skipped. */
  resources: readonly Resource[];
  filtered: readonly ObjectRef[];
  plan: DeployPlan;
  snapshot: ClusterSnapshot;
  options: ReviewedOptions & { context: string };
  idSeed?: string;
  revision?: number;
}

export interface Keying {
  key: KeyRecipe;
  digest: Digest;
  mask: Mask;
}

/** A fingerprint, with the object behind each of its parts. */
export interface Printed {
  fingerprint: Fingerprint;
  objects: ReadonlyMap<Resource, ObjectPrint>;
  deletions: ReadonlyMap<KubeObject, DeletionPrint>;
  /** The ids of what the input has and this deploy leaves out, such as the hooks of a first deploy. */
  filtered: ReadonlySet<string>;
  /** The ids of what is not pruned because pods use it. */
  inUse: ReadonlySet<string>;
}

/** To be compared with a `reviewed` one, it has to be made with that one's key. */
export function printPlan(planned: Planned, { key, digest, mask }: Keying, reviewed?: Fingerprint): Printed {
  const { resources, plan, snapshot, options, idSeed, revision } = planned;
  const { fieldManager, context, scope } = options;
  const objects = printObjects(resources, { plan, snapshot, fieldManager, digest, mask, reviewed: reviewed?.objects });
  const deletions = printDeletions(plan, digest, mask);
  const declared = new Set(resources.map(({ ref }) => refKey(ref)));
  const unread = plan.notCompared?.objects.filter((ref) => !declared.has(refKey(ref))) ?? [];
  const fingerprint: Fingerprint = {
    context,
    namespace: scope.namespace,
    flags: flagsOf(options),
    key,
    idSeed,
    revision,
    objects: [...objects.values()],
    deletions: [...deletions.values(), ...printUnread(unread, digest, mask)],
    unlisted: unlistedKinds(snapshot.owned),
  };
  const idsOf = (refs: readonly ObjectRef[]) => new Set(refs.map((ref) => idOf(ref, digest)));
  const inUse = plan.prunes.flatMap(({ object, skip }) => (skip?.guard === 'InUse' ? refOf(object) : []));
  return { fingerprint, objects, deletions, filtered: idsOf(planned.filtered), inUse: idsOf(inUse) };
}
