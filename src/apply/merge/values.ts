import { groupBy } from '../../model/collections.js';
import { isJsonObject, type Json, type JsonObject, setField } from '../../model/json.js';
import type { FieldPath } from '../../model/manifest.js';

/** Reads an own field only, because a ConfigMap may have a key named `constructor`. */
export function field(of: Json | undefined, key: string): Json | undefined {
  return isJsonObject(of) && Object.hasOwn(of, key) ? of[key] : undefined;
}

export function without<T extends JsonObject>(object: T, ...keys: string[]): T {
  const rest = { ...object };
  for (const key of keys) delete rest[key];
  return rest;
}

export function withoutNulls<T extends Json>(value: T): T;
export function withoutNulls(value: Json): Json {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isJsonObject(value)) return value;
  const result: JsonObject = {};
  for (const key of Object.keys(value)) {
    const member = value[key];
    if (member !== null && member !== undefined) setField(result, key, withoutNulls(member));
  }
  return result;
}

export function isEmpty(value: Json | undefined): boolean {
  return typeof value === 'object' && value !== null && Object.keys(value).length === 0;
}

export function withValue<T extends JsonObject>(object: T, path: FieldPath, value: Json): T;
export function withValue(object: Json | undefined, path: FieldPath, value: Json): Json;
export function withValue(object: Json | undefined, [step, ...rest]: FieldPath, value: Json): Json {
  if (step === undefined) return value;
  if (typeof step === 'number' && Array.isArray(object))
    return object.map((item, index) => (index === step ? withValue(item, rest, value) : item));
  return { ...(isJsonObject(object) && object), [step]: withValue(field(object, `${step}`), rest, value) };
}

export function withoutPaths<T extends Json>(value: T, paths: readonly FieldPath[]): T;
export function withoutPaths(value: Json, paths: readonly FieldPath[]): Json {
  if (paths.length === 0) return value;
  const byStep = groupBy(paths, ([first]) => first);
  const rest = (step: string | number, member: Json | undefined) => {
    const inner = (byStep.get(step) ?? []).map((path) => path.slice(1));
    return member === undefined || inner.some((path) => path.length === 0) ? undefined : withoutPaths(member, inner);
  };
  if (Array.isArray(value)) return value.map((item, index) => rest(index, item)).filter((item) => item !== undefined);
  if (!isJsonObject(value)) return value;
  const result: JsonObject = {};
  for (const key of Object.keys(value)) setField(result, key, rest(key, value[key]));
  return result;
}
