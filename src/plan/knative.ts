import { canonicalJson } from '../apply/merge/canonical-json.js';
import { LAST_APPLIED, lastAppliedOf, readLastApplied } from '../apply/merge/last-applied.js';
import { isEmpty } from '../apply/merge/values.js';
import { uniqueBy } from '../model/collections.js';
import { dig, digObjects, isJsonObject, type Json, type JsonObject, stringifyJson } from '../model/json.js';
import type { KubeObject } from '../model/object.js';
import { ORIGIN } from '../model/stored-keys.js';

export const KNATIVE_SERVICE = { group: 'serving.knative.dev', kind: 'Service' };
export const KNATIVE_API_VERSION = 'serving.knative.dev/v1';

/** What the flags of `service apply` say. */
export interface ServiceFlags {
  image?: string;
  env?: Record<string, string>;
  envFrom?: { kind: 'ConfigMap' | 'Secret'; name: string }[];
  port?: { name?: string; containerPort: number };
  command?: string[];
  args?: string[];
  requests?: Record<string, string>;
  limits?: Record<string, string>;
  scaleMin?: number;
  scaleMax?: number;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  serviceAccount?: string;
}

/** The whole Service that one call states: the flags, laid over the file's content. */
export function declaredService(base: KubeObject, flags: ServiceFlags): KubeObject {
  const { labels, annotations = {}, scaleMin, scaleMax } = flags;
  const [first = {}, ...others] = digObjects(base, 'spec', 'template', 'spec', 'containers');
  // Of several containers, Knative sends requests to the one that has a port.
  const serving = others.find(({ ports }) => ports && !first.ports) ?? first;
  const containers = [first, ...others].map((it) => (it === serving ? withFlags(it, flags) : it));
  const scale = {
    'autoscaling.knative.dev/min-scale': scaleMin?.toString(),
    'autoscaling.knative.dev/max-scale': scaleMax?.toString(),
  };
  // Knative refuses autoscaling annotations on the Service itself.
  const general = Object.entries(annotations).filter(([key]) => !key.startsWith('autoscaling.knative.dev/'));
  const overlay = {
    metadata: { labels, annotations: Object.fromEntries(general) },
    spec: {
      template: {
        metadata: { labels, annotations: { ...annotations, ...scale } },
        spec: { serviceAccountName: flags.serviceAccount, containers },
      },
    },
  };
  return mergeObjects({}, compact(overlay), base) as KubeObject;
}

function withFlags(container: JsonObject, flags: ServiceFlags): JsonObject {
  const variables = Object.entries(flags.env ?? {}).map(([name, value]) => ({ name, value }));
  const sources = (flags.envFrom ?? []).map(({ kind, name }) => ({
    [kind === 'Secret' ? 'secretRef' : 'configMapRef']: { name },
  }));
  const overlay = {
    image: flags.image,
    command: flags.command,
    args: flags.args,
    // One that the file has too keeps its place.
    env: [...new Map([...digObjects(container, 'env'), ...variables].map((item) => [item.name, item])).values()],
    envFrom: uniqueBy([...digObjects(container, 'envFrom'), ...sources], stringifyJson),
    ports: flags.port && [flags.port],
    resources: { requests: flags.requests, limits: flags.limits },
  };
  return mergeObjects({}, compact(overlay), container);
}

/** The live Service with what was declared put in, what is no longer declared taken out, and the rest left alone. */
export function mergedService(declared: KubeObject, live: KubeObject | undefined): KubeObject {
  const annotations = {
    ...declared.metadata.annotations,
    [LAST_APPLIED]: lastAppliedOf(declared),
    [ORIGIN]: 'service apply',
  };
  const wanted = { ...declared, metadata: { ...declared.metadata, annotations } };
  return live ? (mergeObjects(readLastApplied(live) ?? {}, wanted, live) as KubeObject) : wanted;
}

/** Without what is undefined, and the mappings that this leaves empty. */
function compact(object: JsonObject): JsonObject {
  const entries = Object.entries(object).map(
    ([key, value]) => [key, isJsonObject(value) ? compact(value) : value] as const,
  );
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined && !isEmpty(value)));
}

// Not a JSON merge patch, which replaces `containers` whole and so would undo what others set inside it.
function mergeObjects(last: JsonObject, wanted: JsonObject, live: JsonObject): JsonObject {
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
