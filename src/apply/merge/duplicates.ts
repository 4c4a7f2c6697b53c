import { DavitError } from '../../model/errors.js';
import { isJsonObject, type Json, type JsonObject, jsonEqual, stringifyJson } from '../../model/json.js';
import { fullKeyOf, mergeKeyOf } from './list-items.js';
import type { MergeSchema } from './merge-schema.js';
import { field } from './values.js';

/**
 * Server-side apply rejects duplicate list keys, so this merges duplicates into one item with the same effect. Throws
 * if no single item is equivalent.
 */
export function withoutDuplicates<T extends JsonObject>(object: T, schema: MergeSchema | undefined, path = ''): T {
  const result: JsonObject = { ...object };
  for (const [name, { keys, schema: inner }] of Object.entries(schema ?? {})) {
    const value = field(object, name);
    if (isJsonObject(value)) result[name] = withoutDuplicates(value, inner, `${path}${name}.`);
    if (!Array.isArray(value) || !keys) continue;
    result[name] = distinct(value, keys, name, path).map((item, index) =>
      isJsonObject(item) ? withoutDuplicates(item, inner, `${path}${name}[${index}].`) : item,
    );
  }
  return result as T;
}

function distinct(list: Json[], keys: readonly string[], name: string, path: string): Json[] {
  const items = new Map<string, Json>();
  for (const [index, item] of list.entries()) {
    const key = mergeKeyOf(item, keys) === undefined ? `#${index}` : fullKeyOf(item, keys);
    const earlier = items.get(key);
    if (earlier === undefined) {
      items.set(key, item);
    } else if (name === 'env' && !isReadBetween(earlier, item, [...items.values()])) {
      items.delete(key);
      items.set(key, item);
    } else if (name === 'hostAliases' && isJsonObject(item)) {
      items.set(key, { ...item, hostnames: [field(earlier, 'hostnames') ?? [], item.hostnames ?? []].flat() });
    } else if (name === 'env' || !jsonEqual(earlier, item)) {
      throw new DavitError(
        `${path}${name} lists ${stringifyJson(mergeKeyOf(item, keys))} twice, with different effects. ` +
          'Server-side apply allows only one: merge or rename them.',
      );
    }
  }
  return [...items.values()];
}

/** The last value of an environment variable wins, but a `$(NAME)` reference before it sees the earlier value. */
function isReadBetween(earlier: Json, later: Json, soFar: Json[]): boolean {
  const reference = `$(${field(later, 'name')})`;
  return [...soFar.slice(soFar.indexOf(earlier) + 1), later].some((item) =>
    `${field(item, 'value')}`.includes(reference),
  );
}
