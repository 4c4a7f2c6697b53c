import { isJsonObject, type Json, type JsonObject, setField } from '../../model/json.js';
import { fullKeyOf, indexByIdentity } from './list-items.js';
import { type MergeRule, type MergeSchema, ruleOf } from './merge-schema.js';
import { field, isEmpty, withoutNulls } from './values.js';

type Maybe = Json | undefined;

/**
 * Sets the declared fields on the live object, and removes the fields that only the base declared. Without a schema,
 * lists are replaced whole, as in a JSON merge patch.
 */
export function threeWayMerge<T extends JsonObject>(
  base: Maybe,
  declared: JsonObject,
  live: T,
  schema?: MergeSchema,
): T;
export function threeWayMerge(base: Maybe, declared: JsonObject, live: JsonObject, schema?: MergeSchema): JsonObject {
  return mergeMapping(base, declared, live, { schema }, '');
}

function mergeValue(base: Maybe, declared: Json, live: Maybe, rule: MergeRule | undefined, name: string): Json {
  if (isJsonObject(declared) && isJsonObject(live) && !rule?.replace) {
    return mergeMapping(base, declared, live, rule, name);
  }
  if (Array.isArray(declared) && Array.isArray(live) && rule?.keys) {
    return mergeList(Array.isArray(base) ? base : [], declared, live, rule, rule.keys);
  }
  return withoutNulls(declared);
}

function mergeMapping(base: Maybe, declared: JsonObject, live: JsonObject, rule: MergeRule | undefined, name: string) {
  const isUnion = rule?.retainKeys && Object.values(declared).some((value) => value !== null);
  const merged: JsonObject = isUnion ? {} : { ...live };

  for (const key of isJsonObject(base) ? Object.keys(base) : []) {
    if (field(declared, key) !== undefined) continue;
    setField(merged, key, remainderOf(field(base, key), field(merged, key), ruleOf(rule?.schema, key), key, name));
  }
  for (const key of Object.keys(declared)) {
    const value = declared[key];
    if (value === undefined) continue;
    const [was, is, inner] = [field(base, key), field(live, key), ruleOf(rule?.schema, key)];
    setField(
      merged,
      key,
      value === null ? remainderOf(was, is, inner, key, name) : mergeValue(was, value, is, inner, key),
    );
  }
  return merged;
}

/**
 * What remains of a field that is no longer declared: only the labels, annotations and other metadata that others
 * added.
 */
function remainderOf(base: Maybe, live: Maybe, rule: MergeRule | undefined, name: string, parent: string): Maybe {
  if (name !== 'metadata' && parent !== 'metadata') return undefined;
  if (typeof live !== 'object' || live === null) return undefined;
  const rest = mergeValue(base, Array.isArray(live) ? [] : {}, live, rule, name);
  return isEmpty(rest) ? undefined : rest;
}

function mergeList(base: Json[], declared: Json[], live: Json[], rule: MergeRule, keys: readonly string[]): Json[] {
  const [was = new Map(), wanted = new Map(), is = new Map()] = indexByIdentity([base, declared, live], keys);
  const positions = new Map([...is.keys()].map((identity, index) => [identity, index]));
  const declaredKeys = new Set(declared.map((item) => fullKeyOf(item, keys)));
  // A second entry for a declared environment variable would override it, so it counts as drift.
  const repeats = (item: Json) => declaredKeys.has(fullKeyOf(item, keys));
  const foreign = [...is].filter(([identity, item]) => !wanted.has(identity) && !was.has(identity) && !repeats(item));

  // Declared items follow the declared order. An item that someone else added stays before the items that it preceded.
  const merged: Json[] = [];
  for (const [identity, item] of wanted) {
    const position = positions.get(identity) ?? -1;
    for (let next = foreign[0]; next && (positions.get(next[0]) ?? 0) < position; next = foreign[0]) {
      merged.push(next[1]);
      foreign.shift();
    }
    merged.push(mergeValue(was.get(identity), item, is.get(identity), rule, ''));
  }
  return [...merged, ...foreign.map(([, item]) => item)];
}
