import { dig, digObjects, isJsonObject, type Json, type JsonObject, jsonEqual } from '../../model/json.js';
import type { KubeObject } from '../../model/object.js';
import { ORIGIN } from '../../model/stored-keys.js';
import { PROBE_HANDLERS } from '../../workloads/knative.js';
import { canonicalJson } from './canonical-json.js';
import { matchContainers } from './knative-containers.js';
import { withoutLeftovers } from './knative-leftovers.js';
import { repeatsNamedRevision, withTemplateOf } from './knative-revision.js';
import { LAST_APPLIED, lastAppliedOf, readLastApplied } from './last-applied.js';
import { isEmpty } from './values.js';

const PROBES = ['livenessProbe', 'readinessProbe', 'startupProbe'];

/** The lists in which others' items stay, and what identifies an item. */
const ITEM_IDS = new Map<string, (item: JsonObject) => Json | undefined>([
  ['containers', ({ name }) => name],
  ['env', ({ name }) => name],
  ['envFrom', canonicalJson],
  ['imagePullSecrets', ({ name }) => name],
  ['volumeMounts', ({ mountPath }) => mountPath],
  ['volumes', ({ name }) => name],
]);

/** The live Service with the declared fields set, those no longer declared removed, and all others kept. */
export function mergedService(declared: KubeObject, live: KubeObject | undefined): KubeObject {
  const annotations = {
    ...declared.metadata.annotations,
    [LAST_APPLIED]: lastAppliedOf(declared),
    [ORIGIN]: 'service apply',
  };
  const wanted = { ...declared, metadata: { ...declared.metadata, annotations } };
  if (!live) return wanted;
  const merged = mergeObjects(readLastApplied(live) ?? {}, wanted, live) as KubeObject;
  return repeatsNamedRevision(declared, live) ? withTemplateOf(merged, live) : withoutLeftovers(merged, declared);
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
  const merged =
    PROBES.includes(key) && isNewProbe(last, wanted, live) ? undefined : mergeCollection(key, last, wanted, live);
  if (merged === undefined) return wanted ?? undefined;
  return wanted === undefined && isEmpty(merged) ? undefined : merged;
}

/** The handler and thresholds that Knative added to one probe are invalid in another, so a new one starts afresh. */
function isNewProbe(last: Json | undefined, wanted: Json | undefined, live: Json | undefined): boolean {
  return !jsonEqual(last, wanted) || PROBE_HANDLERS.some((handler) => dig(wanted, handler) && !dig(live, handler));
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
  if (!Array.isArray(live) || !ITEM_IDS.has(key)) return undefined;

  const index = (list: Json | undefined, ours?: JsonObject[]) =>
    itemsById(key, digObjects(list), digObjects(live), ours);
  const [lastItems, liveItems] = [index(last), index(live)];
  const applied = [...liveItems].flatMap(([id, item]) => (lastItems.has(id) ? [item] : []));
  const wantedItems = index(wanted, last === undefined ? undefined : applied);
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

/** An item that has no ID is its own. */
function itemsById(key: string, items: JsonObject[], live: JsonObject[], ours?: JsonObject[]): Map<Json, JsonObject> {
  const matches = key === 'containers' ? matchContainers(items, live, ours) : undefined;
  const idOf = (item: JsonObject) => ITEM_IDS.get(key)?.(item) || item;
  return new Map(items.map((item) => [idOf(matches?.get(item) ?? item), item]));
}
