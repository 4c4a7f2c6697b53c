// Finds the same field in two versions of an object, in which a list item may have different indexes.
import { oncePer } from '../../model/collections.js';
import { dig, isJsonObject, type Json, type JsonObject } from '../../model/json.js';
import type { FieldPath } from '../../model/manifest.js';
import { indexByIdentity } from './list-items.js';
import { type MergeRule, type MergeSchema, ruleOf } from './merge-schema.js';
import { isStoredAs } from './normal-forms.js';
import { field } from './values.js';

export interface Difference {
  /** In the first object. */
  path: FieldPath;
  value: Json;
  /** What the second object has there. */
  other: Json | undefined;
}

/** The outermost fields and list items of `object` that `other` lacks, and the scalars that it has with another value. */
export function differences(object: JsonObject, other: JsonObject, schema: MergeSchema | undefined): Difference[] {
  const found: Difference[] = [];
  const path: (string | number)[] = [];

  function visit(step: string | number, value: Json | undefined, other: Json | undefined, rule?: MergeRule): void {
    if (value === other || value === undefined || value === null) return;
    path.push(step);
    if (isJsonObject(value) && isJsonObject(other)) {
      for (const key of Object.keys(value)) visit(key, value[key], field(other, key), ruleOf(rule?.schema, key));
    } else if (Array.isArray(value) && Array.isArray(other)) {
      for (const [index, match] of matchItems(value, other, rule).entries())
        visit(index, value[index], other[match], rule);
    } else {
      found.push({ path: [...path], value, other: other ?? undefined });
    }
    path.pop();
  }

  for (const key of Object.keys(object)) visit(key, object[key], field(other, key), ruleOf(schema, key));
  return found;
}

/** The outermost fields and list items that only `object` has. */
export function extraFields(object: JsonObject, other: JsonObject, schema: MergeSchema | undefined): FieldPath[] {
  return differences(object, other, schema).flatMap(({ path, other }) => (other === undefined ? [path] : []));
}

/** The differences that are left once the server has stored `sent` in its own form. */
export function changedFields(sent: JsonObject, stored: JsonObject, schema: MergeSchema | undefined): Difference[] {
  return differences(sent, stored, schema).filter(({ path, value, other }) => {
    const [parent, name] = namesOf(path);
    return !isStoredAs(parent, name, value, other, dig(sent, ...path.slice(0, -1)) ?? {});
  });
}

/** For each item of the list, its index in the other list, or -1. */
function matchItems(list: Json[], other: Json[], rule: MergeRule | undefined): number[] {
  // Without a schema, a name is the likeliest key.
  const isNamed = [...list, ...other].every((item) => typeof field(item, 'name') === 'string');
  const keys = rule?.keys ?? (isNamed ? ['name'] : undefined);
  if (!keys) return list.map((_, index) => (index < other.length ? index : -1));
  const [ours = [], theirs = []] = indexByIdentity([list, other], keys).map((items) => [...items.keys()]);
  const positions = new Map(theirs.map((identity, index) => [identity, index]));
  return ours.map((identity) => positions.get(identity) ?? -1);
}

/** A caller converts a path for each item that differs, and matching the lists anew each time would be quadratic. */
const matchesOf = oncePer((list: Json[]) =>
  oncePer((other: Json[]) => oncePer((rule: MergeRule) => matchItems(list, other, rule))),
);
const NO_RULE: MergeRule = {};

/** Converts a path in `from` to the path of the same field in `to`. Undefined if `to` lacks a list item on the way. */
export function samePathIn(
  to: JsonObject,
  from: JsonObject,
  path: FieldPath,
  schema: MergeSchema | undefined,
): FieldPath | undefined {
  const result: (string | number)[] = [];
  let rule: MergeRule | undefined = { schema };
  for (const [depth, step] of path.entries()) {
    if (typeof step === 'string') {
      rule = ruleOf(rule?.schema, step);
      result.push(step);
      continue;
    }
    const [list, other] = [dig(from, ...path.slice(0, depth)), dig(to, ...result)];
    const index =
      Array.isArray(list) && Array.isArray(other) ? (matchesOf(list)(other)(rule ?? NO_RULE)[step] ?? -1) : -1;
    if (index < 0) return undefined;
    result.push(index);
  }
  return result;
}

/** The value that `to` has for the field at this path in `from`. */
export function sameFieldIn(
  to: JsonObject,
  from: JsonObject,
  path: FieldPath,
  schema: MergeSchema | undefined,
): Json | undefined {
  const same = samePathIn(to, from, path, schema);
  return (same && dig(to, ...same)) ?? undefined;
}

/** A field's name, after the name of the mapping or list that holds it. */
export function namesOf(path: FieldPath): [parent: string, name: string] {
  const names = path.filter((step) => typeof step === 'string');
  return [names.at(-2) ?? '', names.at(-1) ?? ''];
}
