// Matches the items of one list with those of another.
import { type Json, stringifyJson } from '../../model/json.js';
import { field } from './values.js';

/** The value of one of an item's keys, after server defaulting. */
export function keyValue(item: Json, key: string): Json | undefined {
  return field(item, key) || (key === 'protocol' ? 'TCP' : field(item, key));
}

/** An item's identity in a strategic merge patch: the value of its merge key, or the scalar itself. */
export function mergeKeyOf(item: Json, [mergeKey]: readonly string[]): Json | undefined {
  const value = mergeKey === undefined ? item : field(item, mergeKey);
  return typeof value === 'object' ? undefined : value;
}

/** An item's identity in server-side apply: all of its keys. */
export function fullKeyOf(item: Json, keys: readonly string[]): string {
  return stringifyJson(keys.length > 0 ? keys.map((key) => keyValue(item, key)) : item);
}

/**
 * Converts each list to an ordered map from identity to item. The identity is the merge key, so a changed protocol is
 * an edit of the same port. If a merge key repeats, items are told apart by their other keys and then by position.
 */
export function indexByIdentity(lists: Json[][], keys: readonly string[]): Map<unknown, Json>[] {
  const plain = lists.map((list) => new Map<unknown, Json>(list.map((item) => [mergeKeyOf(item, keys), item])));
  if (plain.every((items, index) => items.size === lists[index]?.length)) return plain;

  const repeated = new Set<unknown>();
  for (const list of lists) {
    const seen = new Set<unknown>();
    for (const item of list) {
      const key = mergeKeyOf(item, keys);
      (seen.has(key) ? repeated : seen).add(key);
    }
  }
  return lists.map((list) => {
    const items = new Map<unknown, Json>();
    for (const item of list) {
      let identity: unknown = mergeKeyOf(item, keys);
      if (repeated.has(identity)) identity = fullKeyOf(item, keys);
      while (items.has(identity)) identity = `${identity}+`;
      items.set(identity, item);
    }
    return items;
  });
}
