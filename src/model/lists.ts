import { dig, digString, isJsonObject, type Json } from './json.js';
import type { FieldPath } from './manifest.js';

/** Yields a document's value, or its items if it is a list, each with its path in the document. */
export function* expandLists(value: Json, path: FieldPath = []): Generator<[Json, FieldPath]> {
  if (Array.isArray(value) && path.length === 0 && value.every(isJsonObject)) {
    for (const [index, item] of value.entries()) yield* expandLists(item, [index]);
    return;
  }
  const kind = digString(value, 'kind');
  const items = dig(value, 'items');
  // A custom resource may be called AllowList, but it has a name.
  const isList = kind === 'List' || (kind?.endsWith('List') && !dig(value, 'metadata', 'name') && items !== undefined);
  if (!kind || !isList || !(items === null || Array.isArray(items))) {
    yield [value, path];
    return;
  }
  for (const [index, item] of (items ?? []).entries()) {
    // The API server omits apiVersion and kind from the items of a typed list.
    if (kind !== 'List' && isJsonObject(item) && !item.kind && !item.apiVersion) {
      Object.assign(item, { apiVersion: dig(value, 'apiVersion'), kind: kind.slice(0, -'List'.length) });
    }
    if (item !== null) yield* expandLists(item, [...path, 'items', index]);
  }
}
