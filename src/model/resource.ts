import type { Directives } from './directives.js';
import type { Manifest } from './manifest.js';
import type { KubeObject, ObjectRef } from './object.js';
import type { ResourceType } from './resource-type.js';

/** A desired object: a manifest whose kind, namespace and name have been resolved. */
export interface Resource {
  manifest: Manifest;
  /** The manifest's object, with its namespace filled in or removed. */
  object: KubeObject;
  ref: ObjectRef;
  type: ResourceType;
  /** The cluster does not serve its kind yet, so `type` is a guess. */
  isTypeGuessed?: boolean;
  directives: Directives;
}
