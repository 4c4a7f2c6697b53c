import { isJsonObject, type Json, type JsonObject, jsonEqual, setField } from '../../model/json.js';
import { mergeKeyOf } from './list-items.js';
import { type MergeSchema, ruleOf } from './merge-schema.js';
import { field, isEmpty } from './values.js';

/** The JSON merge patch that turns one object into the other. */
export function mergePatch(live: JsonObject, target: JsonObject): JsonObject {
  return strategicPatch(live, target, undefined, undefined) ?? {};
}

/**
 * The strategic merge patch that turns one object into the other. It orders only the declared items. Returns undefined
 * if a changed list has a duplicate or missing merge key, because the patch would then change the wrong item.
 */
export function strategicPatch(
  live: JsonObject,
  target: JsonObject,
  declared: Json | undefined,
  schema: MergeSchema | undefined,
): JsonObject | undefined {
  const patch: JsonObject = {};
  for (const key of Object.keys(live)) {
    if (field(target, key) === undefined && live[key] !== undefined) setField(patch, key, null);
  }
  for (const [key, to] of Object.entries(target)) {
    const from = field(live, key);
    if (to === undefined || jsonEqual(from, to)) continue;
    const rule = ruleOf(schema, key);
    if (isJsonObject(from) && isJsonObject(to) && !rule?.replace) {
      const inner = strategicPatch(from, to, field(declared, key), rule?.schema);
      if (!inner) return undefined;
      setField(patch, key, inner);
    } else if (Array.isArray(from) && Array.isArray(to) && rule?.keys) {
      const directives = listPatch(key, from, to, field(declared, key), rule.keys, rule.schema);
      if (!directives) return undefined;
      Object.assign(patch, directives);
    } else {
      setField(patch, key, to);
    }
  }
  return patch;
}

function listPatch(
  name: string,
  live: Json[],
  target: Json[],
  declared: Json | undefined,
  keys: readonly string[],
  schema: MergeSchema | undefined,
): JsonObject | undefined {
  const byKey = (list: Json[]) => new Map(list.map((item) => [mergeKeyOf(item, keys) ?? null, item]));
  const [from, to, wanted] = [byKey(live), byKey(target), byKey(Array.isArray(declared) ? declared : [])];
  if (from.size < live.length || to.size < target.length || from.has(null) || to.has(null)) return undefined;

  const [mergeKey] = keys;
  const naming = (key: Json, rest: JsonObject = {}) => (mergeKey ? { [mergeKey]: key, ...rest } : key);
  const items: Json[] = [];
  for (const [key, item] of to) {
    const was = from.get(key);
    if (was === undefined) items.push(item);
    if (!isJsonObject(was) || !isJsonObject(item)) continue;
    const inner = strategicPatch(was, item, wanted.get(key), schema);
    if (!inner) return undefined;
    if (!isEmpty(inner)) items.push(naming(key, inner));
  }
  const removed = [...from.keys()].filter((key) => !to.has(key));
  if (mergeKey) items.push(...removed.map((key) => naming(key, { $patch: 'delete' })));
  const order = [...wanted.keys()].map((key) => naming(key));

  return {
    ...(items.length > 0 && { [name]: items }),
    ...(!mergeKey && removed.length > 0 && { [`$deleteFromPrimitiveList/${name}`]: removed }),
    ...(order.length > 0 && { [`$setElementOrder/${name}`]: order }),
  };
}
