import { groupKind, type KubeObject } from '../model/object.js';
import { randomSuffix } from '../model/random.js';

const GENERATED_ALPHABET = 'bcdfghjklmnpqrstvwxz2456789';
const GENERATED_SUFFIX = new RegExp(`^[${GENERATED_ALPHABET}]{5}$`);
const MAX_PREFIX = 58;

// A commit or digest in hex, or kustomize's hash, perhaps several in a row.
const HASH_SUFFIX = /(?:[-.](?:[0-9a-f]{7,64}|[2456789bcdfghkmt]{10}))+$/;

/** What the names of successive versions of an object share: its `generateName`, or its name without a hash. */
export function familyOf(object: KubeObject): string {
  const { namespace, name = '', generateName } = object.metadata;
  const stem = generateName?.replace(/[-.]$/, '') ?? name;
  return `${groupKind(object)}/${namespace}/${stem.replace(HASH_SUFFIX, '')}`;
}

export function hasHashedName({ metadata }: KubeObject): boolean {
  return HASH_SUFFIX.test(metadata.name ?? '');
}

/** The name is generated here and not by the server, so that repeating a create cannot make a second object. */
export function generateName(prefix: string): string {
  return prefix.slice(0, MAX_PREFIX) + randomSuffix(5, GENERATED_ALPHABET);
}

export function isGeneratedFrom(name: string, prefix: string | undefined): boolean {
  const start = prefix?.slice(0, MAX_PREFIX);
  return start !== undefined && name.startsWith(start) && GENERATED_SUFFIX.test(name.slice(start.length));
}
