import type { ObjectRef } from './object.js';
import type { ResourceType } from './resource-type.js';

declare const ISSUED_BY_A_GUARD: unique symbol;

/** Permission to delete one object. Only the guards in plan/guards issue it, and no delete is sent without it. */
export interface DeletePermit {
  readonly [ISSUED_BY_A_GUARD]: true;
  readonly type: ResourceType;
  readonly ref: ObjectRef;
  readonly uid: string;
  /** Set when the decision holds only for this version of the object. */
  readonly resourceVersion?: string;
  readonly propagation?: 'Foreground';
}
