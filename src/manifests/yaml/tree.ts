import { dig, type Json, type JsonObject } from '../../model/json.js';
import type { FieldPath } from '../../model/manifest.js';

/** Where each key of a mapping, and each item of a list, starts in the text. */
export type Offsets = Map<Json, Map<string | number, number>>;

/** Reads one document, and fills in `offsets` if they are asked for. */
export type Reader = (text: string, offsets?: Offsets) => Json | undefined;

export function setKey(object: JsonObject, key: string, value: Json | undefined): void {
  if (key !== '__proto__') object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

export function note(offsets: Offsets | undefined, parent: Json, step: string | number, offset: number): void {
  offsets?.set(parent, (offsets.get(parent) ?? new Map()).set(step, offset));
}

/** The offset of a field or of its nearest ancestor; undefined for the root. */
export function offsetOf(root: Json, offsets: Offsets, path: FieldPath): number | undefined {
  let found: number | undefined;
  let parent = root;
  for (const step of path) {
    found = offsets.get(parent)?.get(step) ?? found;
    parent = dig(parent, step) ?? null;
  }
  return found;
}
