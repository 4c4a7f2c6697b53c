import { groupKind, type KubeObject } from '../model/object.js';

/** How many random characters follow a `generateName`. */
export const GENERATED_LENGTH = 5;

// A commit or digest in hex, or kustomize's hash, perhaps several in a row.
const HASH_SUFFIX = /(?:[-.](?:[0-9a-f]{7,64}|[2456789bcdfghkmt]{10}))+$/;

/** What the names of successive versions of an object share: its `generateName`, or its name without a hash. */
export function familyOf(object: KubeObject): string {
  const { namespace, name = '', generateName } = object.metadata;
  const stem = generateName?.replace(/[-.]$/, '') ?? name;
  return `${groupKind(object)}/${namespace}/${stem.replace(HASH_SUFFIX, '')}`;
}
