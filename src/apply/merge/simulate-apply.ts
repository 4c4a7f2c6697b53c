// Simulates server-side apply locally. managedFields is used in place of the schema.
import { groupBy } from '../../model/collections.js';
import { isJsonObject, type Json, type JsonObject, setField } from '../../model/json.js';
import { childOf, type FieldSet, listKeysOf, type PathElement } from './field-set.js';
import { fullKeyOf } from './list-items.js';
import { field, isEmpty } from './values.js';

export interface Owners {
  ours: FieldSet | undefined;
  theirs: FieldSet | undefined;
}

/** Sets the declared fields on the live object, and removes undeclared fields that only we own. Adds no defaults. */
export function simulateApply<T extends JsonObject>(declared: JsonObject, live: T, owners: Owners): T;
export function simulateApply(declared: JsonObject, live: JsonObject, owners: Owners): JsonObject {
  return applyMapping(declared, live, owners);
}

/** Returns the live object with each mapping of ours already emptied, if the apply would leave it empty. */
export function clearEmptiedMappings<T extends Json>(live: T, target: Json | undefined, ours: FieldSet | undefined): T;
export function clearEmptiedMappings(live: Json, target: Json | undefined, ours: FieldSet | undefined): Json {
  if (!ours || isEmpty(ours)) return live;
  if (Array.isArray(live) && Array.isArray(target)) {
    const targets = groupBy(target, (item) => childOf(ours, { item }));
    return live.map((item) => {
      const owned = childOf(ours, { item });
      return clearEmptiedMappings(item, targets.get(owned)?.[0], owned);
    });
  }
  if (!isJsonObject(live) || !isJsonObject(target)) return live;
  if (isEmpty(target)) return {};
  const entries = Object.entries(live);
  return Object.fromEntries(
    entries.map(([key, value]) => [key, value && clearEmptiedMappings(value, field(target, key), childOf(ours, key))]),
  );
}

function within({ ours, theirs }: Owners, step: PathElement): Owners {
  return { ours: childOf(ours, step), theirs: childOf(theirs, step) };
}

function applyValue(declared: Json, live: Json | undefined, owners: Owners): Json {
  if (isJsonObject(declared) && isJsonObject(live) && !isAtomic(owners)) {
    return applyMapping(declared, live, owners);
  }
  const keys = listKeysOf(owners.ours) ?? listKeysOf(owners.theirs);
  return Array.isArray(declared) && Array.isArray(live) && keys ? applyList(declared, live, keys, owners) : declared;
}

function isAtomic({ ours, theirs }: Owners): boolean {
  const sets = [ours, theirs].filter((set) => set !== undefined);
  return sets.length > 0 && sets.every(isEmpty);
}

function applyMapping(declared: JsonObject, live: JsonObject, owners: Owners): JsonObject {
  const result = { ...live };
  for (const [key, value] of Object.entries(live)) {
    if (value !== undefined && field(declared, key) === undefined) {
      setField(result, key, remainderOf(value, within(owners, key)));
    }
  }
  for (const [key, value] of Object.entries(declared)) {
    if (value !== undefined) setField(result, key, applyValue(value, field(live, key), within(owners, key)));
  }
  return result;
}

function remainderOf(live: Json, owners: Owners): Json | undefined {
  if (!owners.ours) return live;
  if (!owners.theirs) return undefined;
  if (isEmpty(owners.ours) || typeof live !== 'object') return live;
  return applyValue(Array.isArray(live) ? [] : {}, live, owners);
}

function applyList(declared: Json[], live: Json[], keys: string[], owners: Owners): Json[] {
  const byKey = (list: Json[]) => new Map(list.map((item) => [fullKeyOf(item, keys), item]));
  const [wanted, present] = [byKey(declared), byKey(live)];
  const waiting = [...wanted];
  const result: Json[] = [];
  let taken = 0;
  const takeUntil = (end: number) => {
    for (const [key, item] of waiting.slice(taken, end)) {
      const inner = within(owners, { item });
      const was = present.get(key);
      result.push(isJsonObject(item) && isJsonObject(was) ? applyMapping(item, was, inner) : item);
    }
    taken = end;
  };
  const existing = waiting.flatMap(([key], index) => (present.has(key) ? { key, index } : [])).reverse();

  // The live order is kept, but declared items follow the declared order. A new item goes just before the next existing
  // one.
  for (const [key, item] of present) {
    if (wanted.has(key)) {
      const next = existing.at(-1);
      if (next?.key !== key) continue;
      takeUntil(next.index + 1);
      existing.pop();
    } else {
      const { ours, theirs } = within(owners, { item });
      if (!ours || theirs?.['.'] || isEmpty(theirs)) result.push(item);
    }
  }
  takeUntil(waiting.length);
  return result;
}
