// A key that is stored beside its digests stops no guesser, so this one is made from what the plan file does not hold.
import { createHmac } from 'node:crypto';
import { canonicalJson } from '../../apply/merge/canonical-json.js';
import type { DigestTree } from '../../model/fingerprint.js';
import type { Json } from '../../model/json.js';
import type { FieldPath } from '../../model/manifest.js';
import { type ObjectRef, refKey } from '../../model/object.js';

export type Digest = (...parts: Json[]) => string;

export type Mask = (text: string) => string;

const DIGEST_LENGTH = 22;
/** These digests decide nothing, and there is one for each field. */
const FIELD_DIGEST_LENGTH = 6;
/** Enough for `spec.template.spec.containers[0].env[0].value`, and not for the schema in a CRD. */
const MAX_DEPTH = 8;

export function digestWith(...key: string[]): Digest {
  const secret = JSON.stringify(key);
  return (...parts) =>
    createHmac('sha256', secret).update(canonicalJson(parts)).digest('base64url').slice(0, DIGEST_LENGTH);
}

/** A key for one object, so that equal values in two objects do not show as equal. */
export function within(digest: Digest, ...scope: string[]): Digest {
  return digestWith(digest('key', ...scope));
}

export function idOf(ref: ObjectRef, digest: Digest, position = 0): string {
  return digest('id', refKey(ref), position);
}

export function digestTree(value: Json, digest: Digest, mask: Mask, path: FieldPath = []): DigestTree {
  if (typeof value !== 'object' || value === null || path.length >= MAX_DEPTH)
    return digest([...path], value).slice(0, FIELD_DIGEST_LENGTH);
  const entries = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
  return Object.fromEntries(
    entries.flatMap(([step, item]) =>
      item === undefined ? [] : [[mask(nameOf(step)), digestTree(item, digest, mask, [...path, step])]],
    ),
  );
}

/** The paths of the outermost fields in which two trees differ. */
export function differingFields(a: DigestTree | undefined, b: DigestTree | undefined, path: string[] = []): string[] {
  if (typeof a !== 'object' || typeof b !== 'object') return a === b ? [] : [joinSteps(path)];
  const [left, right] = [new Map(Object.entries(a)), new Map(Object.entries(b))];
  return [...new Set([...left.keys(), ...right.keys()])].flatMap((step) =>
    differingFields(left.get(step), right.get(step), [...path, step]),
  );
}

/** List items go by their index, because the name of one is a value, and may be secret. */
export function formatPath(path: FieldPath): string {
  return joinSteps(path.map(nameOf));
}

function nameOf(step: string | number): string {
  return typeof step === 'string' && /^[\w-]+$/.test(step) ? step : `[${step}]`;
}

function joinSteps(steps: readonly string[]): string {
  return steps.map((step, i) => (i === 0 || step.startsWith('[') ? step : `.${step}`)).join('');
}
