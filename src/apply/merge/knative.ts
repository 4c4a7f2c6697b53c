import { dig, digObjects, isJsonObject, type Json, type JsonObject } from '../../model/json.js';
import type { KubeObject } from '../../model/object.js';
import { ORIGIN } from '../../model/stored-keys.js';
import { canonicalJson } from './canonical-json.js';
import { LAST_APPLIED, lastAppliedOf, readLastApplied } from './last-applied.js';
import { isEmpty } from './values.js';

/** The live Service with the declared fields set, those no longer declared removed, and all others kept. */
export function mergedService(declared: KubeObject, live: KubeObject | undefined): KubeObject {
  const annotations = {
    ...declared.metadata.annotations,
    [LAST_APPLIED]: lastAppliedOf(declared),
    [ORIGIN]: 'service apply',
  };
  const wanted = { ...declared, metadata: { ...declared.metadata, annotations } };
  return live ? (mergeObjects(readLastApplied(live) ?? {}, wanted, live) as KubeObject) : wanted;
}

// Not a JSON merge patch, which replaces `containers` whole and would undo what others have set inside it.
export function mergeObjects(last: JsonObject, wanted: JsonObject, live: JsonObject): JsonObject {
  const keys = new Set([...Object.keys(live), ...Object.keys(wanted)]);
  const entries = [...keys].map(
    (key) => [key, mergeField(key, dig(last, key), dig(wanted, key), dig(live, key))] as const,
  );
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

function mergeField(
  key: string,
  last: Json | undefined,
  wanted: Json | undefined,
  live: Json | undefined,
): Json | undefined {
  if (wanted === undefined && last === undefined) return live;
  const merged = mergeCollection(key, last, wanted, live);
  if (merged === undefined) return wanted ?? undefined;
  return wanted === undefined && isEmpty(merged) ? undefined : merged;
}

function mergeCollection(
  key: string,
  last: Json | undefined,
  wanted: Json | undefined,
  live: Json | undefined,
): Json | undefined {
  const mapping = (value: Json | undefined) => (isJsonObject(value) ? value : {});
  if (isJsonObject(live) && isJsonObject(wanted ?? last) && wanted !== null)
    return mergeObjects(mapping(last), mapping(wanted), live);
  if (!Array.isArray(live) || !['containers', 'env', 'envFrom'].includes(key)) return undefined;

  const index = (list: Json | undefined) => itemsById(key, digObjects(list), digObjects(live));
  const [lastItems, wantedItems, liveItems] = [index(last), index(wanted), index(live)];
  const declared = [...wantedItems].map(([id, item]) =>
    key !== 'containers' ? item : mergeObjects(lastItems.get(id) ?? {}, item, liveItems.get(id) ?? {}),
  );
  // A variable can refer only to those before it, so the declared ones take their places in the declared order.
  const order = [...wantedItems.keys()];
  let placed = 0;
  const kept = [...liveItems].flatMap(([id, item]) => {
    if (!wantedItems.has(id)) return lastItems.has(id) ? [] : [item];
    const due = declared.slice(placed, order.indexOf(id) + 1);
    placed += due.length;
    return due;
  });
  return [...kept, ...declared.slice(placed)];
}

function itemsById(key: string, items: JsonObject[], live: JsonObject[]): Map<string, JsonObject> {
  const idOf = (item: JsonObject, i: number) => (key === 'envFrom' ? canonicalJson(item) : String(item.name ?? i));
  const [ids, liveIds] = [items.map(idOf), live.map(idOf)];
  // The first container needs no name, and Knative gives it one.
  const [first = '', liveFirst = ''] = [ids[0], liveIds[0]];
  if (key === 'containers' && !liveIds.includes(first) && !ids.includes(liveFirst)) ids[0] = liveFirst;
  return new Map(items.map((item, i) => [ids[i] ?? '', item]));
}
