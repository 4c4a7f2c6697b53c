import type { KubeObject } from '../model/object.js';
import type { ResourceType } from '../model/resource-type.js';
import { sleep } from '../model/time.js';
import type { Cluster } from './cluster.js';
import { hasStatus } from './errors.js';
import { createIndex, KEYS, type ObjectIndex } from './object-index.js';

/** The live objects of one kind in one namespace. */
export interface Informer extends Pick<ObjectIndex, 'find' | 'wasDeleted'> {
  readonly type: ResourceType;
  /** `failing` is tried again; `denied` is final. */
  readonly state: 'loading' | 'live' | 'failing' | 'denied';
  readonly openedAt: number;
  /** Resolves once the first attempt to list has ended, whichever way. */
  readonly loaded: Promise<void>;
  /** Calls back when what the key finds, or the state, changes. Returns the way to stop. */
  subscribe(key: string, listener: () => void): () => void;
  put(object: KubeObject): void;
  /** Catches up with the cluster, should the watch lag. Calls share their lists. */
  refresh(): Promise<void>;
}

export interface InformerOptions {
  signal: AbortSignal;
  fieldSelector?: string;
  onError(error: unknown, denied: boolean): void;
}

const RETRY_MS = 1000;
const REFRESH_GAP_MS = 250;

export function startInformer(
  cluster: Cluster,
  type: ResourceType,
  namespace: string,
  options: InformerOptions,
): Informer {
  const { signal, fieldSelector } = options;
  const index = createIndex();
  const listeners = new Map<string, Set<() => void>>();
  let state: Informer['state'] = 'loading';
  let markLoaded = () => {};
  const loaded = new Promise<void>((resolve) => {
    markLoaded = resolve;
  });

  const notify = (keys: Iterable<string>) => {
    for (const listener of new Set([...keys].flatMap((key) => [...(listeners.get(key) ?? [])]))) listener();
  };
  const enter = (next: Informer['state'], touched: string[] = []) => {
    const keys = next === state ? touched : listeners.keys();
    state = next;
    markLoaded();
    notify(keys);
  };

  async function keepWatching() {
    const handlers = {
      onSync: (objects: KubeObject[]) => enter('live', index.replaceAll(objects)),
      onChange: (object: KubeObject, deleted: boolean) => notify(deleted ? index.delete(object) : index.put(object)),
    };
    while (!signal.aborted && state !== 'denied') {
      await cluster.watch(type, namespace, handlers, { signal, fieldSelector }).catch(async (error) => {
        const denied = hasStatus(error, 403, 405);
        options.onError(error, denied);
        enter(denied ? 'denied' : 'failing');
        if (!denied) await sleep(RETRY_MS, signal).catch(() => {});
      });
    }
    markLoaded();
  }
  void keepWatching();

  async function catchUp() {
    // What the watch brings meanwhile may be newer than the list, so only what was known before can be missed in it.
    const known = index.find(KEYS.all);
    const listed = await cluster.list(type, namespace, { signal, fieldSelector });
    const present = new Set(listed.map(KEYS.uid));
    notify([
      ...known.filter((object) => !present.has(KEYS.uid(object))).flatMap(index.delete),
      ...listed.flatMap(index.put),
    ]);
  }

  // A list that is already under way may predate what the caller has seen, so a caller joins only the next one.
  let idle: Promise<unknown> = Promise.resolve();
  let next: Promise<void> | undefined;
  const refresh = () => {
    if (next) return next;
    const list = idle.then(async () => {
      next = undefined;
      if (state !== 'denied') await catchUp();
    });
    next = list;
    idle = list.finally(() => sleep(REFRESH_GAP_MS, signal)).catch(() => {});
    return list;
  };

  return {
    type,
    get state() {
      return state;
    },
    openedAt: performance.now(),
    loaded,
    find: index.find,
    wasDeleted: index.wasDeleted,
    put: (object) => notify(index.put(object)),
    refresh,
    subscribe(key, listener) {
      listeners.set(key, (listeners.get(key) ?? new Set()).add(listener));
      return () => listeners.get(key)?.delete(listener);
    },
  };
}
