// FieldsV1 is the tree in which managedFields lists what a manager owns. `f:name` is a field, `k:{...}` is a list item
// by its keys, `v:...` is a scalar item, and `.` is the node itself. A node with no children owns its whole value.
import { groupBy, oncePer, uniqueBy } from '../../model/collections.js';
import {
  dig,
  isJsonObject,
  type Json,
  type JsonObject,
  jsonEqual,
  parseJson,
  stringifyJson,
} from '../../model/json.js';
import type { FieldPath } from '../../model/manifest.js';
import { keyValue } from './list-items.js';
import { field, isEmpty, without } from './values.js';

export type FieldSet = { [step: string]: FieldSet | undefined };
/** A field's name, or a list's item. */
export type PathElement = string | { item: Json };

export function elementsOf(object: JsonObject, path: FieldPath): PathElement[] {
  return path.map((step, depth) =>
    typeof step === 'string' ? step : { item: dig(object, ...path.slice(0, depth + 1)) ?? null },
  );
}

export function childOf(set: FieldSet | undefined, step: PathElement): FieldSet | undefined {
  return set?.[keyOf(set, step)];
}

/** The key that this step has in the set. For an item that the set lacks, the key that it would have by its name. */
function keyOf(set: FieldSet, step: PathElement): string {
  if (typeof step === 'string') return `f:${step}`;
  // Most lists are keyed by name, so a direct lookup avoids parsing every sibling's key.
  const byName = `k:{"name":${stringifyJson(field(step.item, 'name'))}}`;
  return set[byName] ? byName : (itemFinder(set)(step.item) ?? byName);
}

interface ItemKey {
  step: string;
  position: number;
  /** Undefined for a scalar item. */
  names: string[] | undefined;
  hash: string;
}

/** Finds the first key of a list's node that selects an item. It parses each key once, since a list may be long. */
const itemFinder = oncePer((set: FieldSet) => {
  const entries = Object.keys(set).flatMap((step, position): ItemKey | [] => {
    if (step.startsWith('v:')) return { step, position, names: undefined, hash: hashOf([parseJson(step.slice(2))]) };
    const keys = keysIn(step);
    return keys ? { step, position, names: Object.keys(keys), hash: hashOf(Object.values(keys)) } : [];
  });
  const byHash = groupBy(entries, ({ hash }) => hash);
  const shapes = uniqueBy(entries, ({ names }) => names?.join()).map(({ names }) => names);
  return (item: Json) =>
    shapes
      .flatMap((names) => byHash.get(hashOf(names?.map((name) => keyValue(item, name)) ?? [item])) ?? [])
      .sort((a, b) => a.position - b.position)
      .find(({ step }) => selectsItem(step, item))?.step;
});

/** Equal values have the same hash. */
function hashOf(values: (Json | undefined)[]): string {
  return values.map((value) => (typeof value === 'object' ? '' : value)).join();
}

function selectsItem(step: string, item: Json): boolean {
  if (step.startsWith('v:')) return jsonEqual(parseJson(step.slice(2)), item);
  const keys = keysIn(step);
  return keys !== undefined && Object.entries(keys).every(([key, value]) => jsonEqual(keyValue(item, key), value));
}

function keysIn(step: string): JsonObject | undefined {
  const keys = step.startsWith('k:') ? parseJson(step.slice(2)) : undefined;
  return isJsonObject(keys) ? keys : undefined;
}

/** The keys of the list that this node describes: empty for a set of scalars, and undefined for an atomic list. */
export function listKeysOf(set: FieldSet | undefined): string[] | undefined {
  const step = Object.keys(set ?? {}).find((name) => name !== '.');
  return step === undefined ? undefined : Object.keys(keysIn(step) ?? {});
}

/** Whether the set owns the value at this path, a part of it, or an atomic value that contains it. */
export function touches(set: FieldSet | undefined, path: readonly PathElement[]): boolean {
  let node = set;
  for (const [depth, step] of path.entries()) {
    const child = childOf(node, step);
    if (!child) return depth > 0 && node !== undefined && isLeaf(node);
    node = child;
  }
  return node !== undefined;
}

/** Counting the keys of a long list's node takes as long as the list. */
const isLeaf = oncePer((set: FieldSet) => isEmpty(set));

/** Whether the set owns every field of the value. */
export function covers(set: FieldSet | undefined, value: Json | undefined): boolean {
  if (value === undefined || isEmpty(value)) return true;
  if (!set) return false;
  if (isEmpty(set)) return true;
  if (Array.isArray(value)) return value.every((item) => covers(childOf(set, { item }), item));
  return !isJsonObject(value) || Object.keys(value).every((key) => covers(childOf(set, key), field(value, key)));
}

export function union(sets: (FieldSet | undefined)[]): FieldSet | undefined {
  const present = sets.filter((set) => set !== undefined);
  if (present.length <= 1) return present[0];
  const steps = new Set(present.flatMap((set) => Object.keys(set)));
  return Object.fromEntries([...steps].map((step) => [step, union(present.map((set) => set[step]))]));
}

/** Adds the field at this path. `known` gives the keys of the list items on the way. */
export function withField(set: FieldSet, [first, ...rest]: readonly PathElement[], known: FieldSet = {}): FieldSet {
  if (first === undefined) return set;
  const step = keyOf(known, first);
  return { ...set, [step]: withField(set[step] ?? {}, rest, known[step]) };
}

export function withoutField(set: FieldSet, [first = '', ...rest]: readonly PathElement[]): FieldSet {
  const step = keyOf(set, first);
  const child = set[step];
  if (!child) return set;
  const left = rest.length > 0 ? withoutField(child, rest) : {};
  if (left === child) return set;
  return isEmpty(left) ? without(set, step) : { ...set, [step]: left };
}

/** Gives up ownership of each undeclared mapping in which other managers own fields, but keeps our fields inside it. */
export function withoutSharedMappings(
  set: FieldSet,
  theirs: FieldSet | undefined,
  declared: Json | undefined,
): FieldSet {
  const result = { ...set };
  for (const [step, node] of Object.entries(set)) {
    const shared = theirs?.[step];
    if (!node || !shared || isEmpty(shared)) continue;
    const isField = step.startsWith('f:');
    const value = Array.isArray(declared)
      ? declared.find((item) => selectsItem(step, item))
      : field(declared, step.slice(2));
    if (value === undefined && !isField) continue;
    const left = withoutSharedMappings(value === undefined ? without(node, '.') : node, shared, value);
    if (value === undefined && isEmpty(left)) delete result[step];
    else result[step] = left;
  }
  return result;
}
