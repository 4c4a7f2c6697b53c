import type { WriteAction } from './events.js';
import type { KubeObject } from './object.js';
import type { ResourceType } from './resource-type.js';

export type Method = 'client-side' | 'server-side' | 'create' | 'replace' | 'replace-force';

/** Bookkeeping that goes on the object but stays out of the last-applied record, which keeps kubectl's bytes. */
export interface Stamps {
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
}

/** One object to be written. */
export interface Write {
  type: ResourceType;
  /** As declared, with the namespace filled in or stripped. It has no name if it has a `generateName`. */
  object: KubeObject;
  /** The declared name, or the one drawn for a `generateName`. */
  name: string;
  method: Method;
  stamps?: Stamps;
  /** The object as last read, or undefined if it did not exist. */
  live?: KubeObject;
}

export interface Written {
  action: WriteAction;
  /** As the server stored it, or in a dry run would store it. */
  object: KubeObject;
}
