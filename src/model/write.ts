import type { WriteAction } from './events.js';
import type { JsonObject } from './json.js';
import type { KubeObject } from './object.js';
import type { DeletePermit } from './permit.js';
import type { ResourceType } from './resource-type.js';

export type Method = 'client-side' | 'server-side' | 'create' | 'replace' | 'replace-force';

/** What davit adds to a manifest. It stays out of the last-applied annotation, so that this equals kubectl's. */
export interface Stamps {
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  /** For a workload's pod template. */
  templateAnnotations?: Record<string, string>;
  /** For a task: the names of the copies that it reads in place of ConfigMaps and Secrets, by their `Kind/name`. */
  copies?: Record<string, string>;
}

/** What Helm has applied to a live object, which has no last-applied annotation to show it. */
export interface HelmOrigin {
  /** Oldest first. Empty if no record has the object. */
  manifests: readonly KubeObject[];
}

/** Writes a manifest. */
export interface Write {
  type: ResourceType;
  /** As declared, with the namespace filled in or removed. It has no name if it has a `generateName`. */
  object: KubeObject;
  /** The declared name, or the one generated from `generateName`. */
  name: string;
  method: Method;
  stamps?: Stamps;
  /** The object as last read, or undefined if it did not exist. */
  live?: KubeObject;
  /** The inventory that owned it when the plan was made, or '' for none. If another takes it over, the write fails. */
  plannedOwner?: string;
  /** The write also takes the object over from Helm. */
  fromHelm?: HelmOrigin;
  /** Allows `live` to be deleted, when the object has to be recreated. */
  permit?: DeletePermit;
  /** No autoscaler will remain, so a server-side apply takes `spec.replicas` back from the scale subresource. */
  takesReplicas?: boolean;
  /** For a replace-force: the method for the new object, if that is not to be a plain create. */
  afterRemoval?: Method;
  /** For a replace-force: the old object's replica count, if the manifest has none and the new one is to keep it. */
  replicasAfterRemoval?: number;
}

/** Creates an object that belongs to no set, so it gets no last-applied annotation. One that has its name will do. */
export interface CreateUnmanaged {
  method: 'create-unmanaged';
  type: ResourceType;
  object: KubeObject;
}

/** Sends a strategic merge patch that is safe to send twice. */
export interface Patch {
  method: 'patch';
  type: ResourceType;
  live: KubeObject;
  patch: JsonObject;
}

/** Undoes one write, unless someone has changed the object since. */
export interface Undo {
  method: 'undo';
  type: ResourceType;
  before: KubeObject;
  after: KubeObject;
}

/** Stops the remaining containers of a task whose main container has exited, and records the outcome on it. */
export interface StopSidecars {
  method: 'stop-sidecars';
  type: ResourceType;
  task: KubeObject;
  outcome: 'succeeded' | 'failed';
}

/** Creates or updates a Knative Service, merging as `kn service apply` does. */
export interface KnativeApply {
  method: 'knative';
  type: ResourceType;
  object: KubeObject;
  live?: KubeObject;
}

/** Passes an object from Helm to an inventory, and changes only its metadata. */
export interface HandOver {
  method: 'hand-over';
  type: ResourceType;
  live: KubeObject;
  origin: HelmOrigin;
  /** The inventory's id. */
  owner: string;
}

/** Every way in which a command writes an object. */
export type Operation = Write | CreateUnmanaged | Patch | Undo | StopSidecars | KnativeApply | HandOver;

export interface Written {
  action: WriteAction;
  /** As the server stored it, or in a dry run would store it. */
  object: KubeObject;
  /** Why the object was left as it was, if the operation's precondition no longer held. */
  skipped?: string;
}
