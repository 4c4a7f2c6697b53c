import { isMap } from '../values.js';
import { isMergedList, mergeKeyOf } from './schema.js';

/** RFC 7386. */
export function mergePatch(live, patch) {
  if (!isMap(patch)) return patch;
  const result = isMap(live) ? { ...live } : {};
  for (const key in patch) result[key] = patch[key] === null ? undefined : mergePatch(result[key], patch[key]);
  return result;
}

export function strategicMergePatch(live, patch) {
  if (!isMap(patch)) return patch;
  const result = isMap(live) ? { ...live } : {};
  for (const key in patch) {
    const value = patch[key];
    if (key.startsWith('$')) continue;
    if (value === null) result[key] = undefined;
    else if (Array.isArray(value) && isMergedList(key)) result[key] = mergeItems(key, result[key] ?? [], value);
    else result[key] = strategicMergePatch(result[key], value);
  }
  for (const key in patch) {
    if (!key.startsWith('$')) continue;
    const [directive, field] = key.split('/');
    if (!Object.hasOwn(DIRECTIVES, directive)) throw new Error(`The in-memory cluster does not model ${key}.`);
    if (result[field]) result[field] = DIRECTIVES[directive](field, result[field], patch[key], live?.[field] ?? []);
  }
  return result;
}

const DIRECTIVES = {
  $deleteFromPrimitiveList: (_field, items, removed) => items.filter((item) => !removed.includes(item)),
  $setElementOrder: inOrder,
};

function identity(field, item) {
  const key = mergeKeyOf(field, item);
  return key ? item[key] : item;
}

function mergeItems(field, live, patches) {
  const items = new Map(live.map((item) => [identity(field, item), item]));
  for (const patch of patches) {
    const id = identity(field, patch);
    if (patch.$patch === 'delete') items.delete(id);
    else items.set(id, strategicMergePatch(items.get(id), patch));
  }
  return inOrder(field, [...items.values()], patches, live);
}

/** The named items go in the given order. Any other item stays ahead of those that it was ahead of before. */
function inOrder(field, items, order, before) {
  const placeIn = (list, item) => list.findIndex((other) => identity(field, other) === identity(field, item));
  const named = items.filter((item) => placeIn(order, item) >= 0).sort((a, b) => placeIn(order, a) - placeIn(order, b));
  const others = items.filter((item) => !named.includes(item)).sort((a, b) => placeIn(before, a) - placeIn(before, b));
  const result = [];
  while (named.length > 0 && others.length > 0) {
    result.push((placeIn(before, others[0]) < placeIn(before, named[0]) ? others : named).shift());
  }
  return [...result, ...named, ...others];
}
