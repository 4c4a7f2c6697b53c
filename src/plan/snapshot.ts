// What the planner knows about the cluster. snapshot/ reads it.
import type { Problem } from '../model/errors.js';
import type { KubeObject, ObjectRef } from '../model/object.js';
import type { ResourceType } from '../model/resource-type.js';
import type { Written } from '../model/write.js';
import type { Inventory } from './inventory.js';

/** A failed read is a value, so that nothing can mistake it for an absent object or an empty list. */
export interface Unreadable {
  state: 'unreadable';
  forbidden: boolean;
  message: string;
}

export type Lookup = { state: 'found'; object: KubeObject } | { state: 'absent' } | Unreadable;

export type Listing = { type: ResourceType; namespace: string } & (
  | { state: 'found'; objects: readonly KubeObject[] }
  | Unreadable
);

/** The part of the snapshot that is enough to plan the changes. Their dry runs overlap with the remaining reads. */
export interface ResourceSnapshot {
  inventory?: Inventory;
  /** The live version of each declared object, by `refKey`. */
  live: Record<string, Lookup>;
  /** The CRDs of the declared custom resources, by name, unless the set declares them too. */
  crds: Record<string, Lookup>;
  /** The Pods and Jobs that earlier deploys ran as tasks. */
  tasks: readonly Listing[];
  /** The pods of those Jobs and of the declared ones, and the unfinished pods of all others. */
  jobPods: readonly Listing[];
}

export interface ClusterSnapshot extends ResourceSnapshot {
  owned: OwnedSnapshot;
  related: RelatedSnapshot;
  /** The autoscalers of each kind and namespace that matters to an object that declares `replicas`. */
  autoscalers: readonly Listing[];
  /** The ConfigMaps and Secrets outside the set that its new pods require, and that do not exist. */
  absentConfig: readonly ObjectRef[];
  /** By `refKey`: the other sets that are known to hold objects of this one. */
  holders?: Record<string, Holder>;
  /** The temporary objects of earlier canaries of this set. */
  leftovers?: readonly { type: ResourceType; object: KubeObject }[];
  /** It is read only with `--canary`. */
  canary?: CanarySnapshot;
  /** By `refKey`, for each change that may need a write. */
  dryRuns: Record<string, DryRunResult>;
  /** The permissions that the changes need and the account lacks. */
  denied: readonly Permission[];
}

/** The objects that may have left the set. */
export interface OwnedSnapshot {
  /** The metadata of every kind in scope. With an inventory, this is read only when it takes objects over. */
  listings: readonly Listing[];
  /** What the inventory lists beyond the declared objects. There is no type if the kind is no longer served. */
  recorded: readonly { ref: ObjectRef; type?: ResourceType; lookup: Lookup }[];
  /** API group versions that did not answer discovery. */
  unavailable: readonly string[];
}

/** The live objects that show whether an object can be deleted safely. */
export interface RelatedSnapshot {
  /** In full: the objects themselves, what may name them, PersistentVolumeClaims, and the owners of those claims. */
  objects: readonly KubeObject[];
  /** The metadata of further objects that have an owner. */
  owned?: readonly KubeObject[];
  /** The namespaces whose Secrets could not be listed, so that their owners are unknown. */
  ownedUnknownIn?: readonly { namespace: string; forbidden: boolean }[];
  caller?: Caller;
  /** The namespaces whose pods, or whose claims, could not be read. '' stands for the whole cluster. */
  podsUnknownIn: readonly string[];
  claimsUnknownIn: readonly string[];
  /** What each Namespace or CRD contains, by UID. It is read only with --prune-data. */
  contents?: Record<string, readonly KubeObject[] | 'unknown'>;
}

export interface CanarySnapshot {
  /** By `refKey`: whatever has the name of a twin, and the claims that the Deployments use. */
  live: Record<string, Lookup>;
  quotas: readonly KubeObject[];
  /** The pods that the quotas count only until they have stopped. */
  stoppingPods: readonly KubeObject[];
}

/** An inventory, or else the current release of a set without one. */
export interface Holder {
  namespace: string;
  inventory?: string;
  revision?: number;
}

/** Who the server takes this deploy for. */
export interface Caller {
  username: string;
  groups: readonly string[];
}

/** A change of the set without which the server refused another. */
export interface Blocker {
  ref: ObjectRef;
  /** It serves a webhook, so it has to be rolled out and not only written. */
  awaited: boolean;
}

export type DryRunResult =
  | { state: 'accepted'; written: Written }
  /** It proves nothing, so the real write is the check. */
  | { state: 'deferred'; reason: string }
  /** It proves nothing, provided that one of the blockers can be written first. */
  | { state: 'blocked'; blockers: readonly Blocker[]; problems: readonly Problem[] }
  | { state: 'rejected'; forbidden: boolean; advice?: string; problems: readonly Problem[] };

/** Something that the account has to be allowed to do. An empty name stands for any. */
export interface Permission {
  verb: string;
  type: ResourceType;
  namespace: string;
  name: string;
}

/** The objects of those listings that could be read. The caller has to deal with the others. */
export function foundIn(listings: readonly Listing[]): { type: ResourceType; object: KubeObject }[] {
  return listings.flatMap((listing) =>
    listing.state === 'found' ? listing.objects.map((object) => ({ type: listing.type, object })) : [],
  );
}

/** Those of the recorded objects that no longer exist. */
export function absentIn(recorded: OwnedSnapshot['recorded']): ObjectRef[] {
  return recorded.flatMap(({ ref, lookup }) => (lookup.state === 'absent' ? ref : []));
}
