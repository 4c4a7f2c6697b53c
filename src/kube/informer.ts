import type { KubeObject } from '../model/object.js';
import type { ResourceType } from '../model/resource-type.js';
import { sleep } from '../model/time.js';
import type { Cluster, WatchOptions } from './cluster.js';
import { hasStatus } from './errors.js';
import { createIndex, KEYS, type ObjectIndex } from './object-index.js';

/** The live objects of one kind in one namespace, or a selection of them. */
export interface Informer extends Pick<ObjectIndex, 'find' | 'count' | 'wasDeleted'> {
  /** `failing` is tried again; `denied` is final. */
  readonly state: 'loading' | 'live' | 'failing' | 'denied';
  /** The cache is at least as new as the cluster was at this `performance.now()`. Only a list can prove that. */
  readonly listedAt: number;
  /** Resolves once the first attempt to list has succeeded or failed. */
  readonly loaded: Promise<void>;
  /** Calls back when the key's objects or the informer's state change. Returns the function that unsubscribes. */
  subscribe(key: string, listener: () => void): () => void;
  /**
   * Lists again, in case the watch lags. Concurrent calls share a list. With `since`, any list that began at or after
   * that time will do.
   */
  refresh(since?: number): Promise<void>;
}

export type InformerSelection = Pick<WatchOptions, 'labelSelector' | 'fieldSelector' | 'keep'>;

export interface InformerOptions {
  signal: AbortSignal;
  /** It is first called once the starter's code has run to its end, and must give the same from then on. */
  select(): InformerSelection;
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
  const { signal, select } = options;
  const index = createIndex();
  const listeners = new Map<string, Set<() => void>>();
  let state: Informer['state'] = 'loading';
  let listedAt = Number.NEGATIVE_INFINITY;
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

  /** An object that stops matching a label selector looks deleted, and may come to match again. */
  const leave = (object: KubeObject) => (select().labelSelector ? index.dismiss(object) : index.delete(object));

  /** By UID, the objects that the list in flight may show to have left. */
  let awaitingList = new Set<string>();
  /** Those that a list has shown to have left. Until the watch says so too, what it delivers of them is outdated. */
  const awaitingWatch = new Set<string>();

  function onChange(object: KubeObject, hasLeft: boolean) {
    const uid = KEYS.uid(object);
    if (!hasLeft) return notify(awaitingWatch.has(uid) ? [] : index.put(object));
    awaitingList.delete(uid);
    awaitingWatch.delete(uid);
    notify(leave(object));
  }

  async function keepWatching() {
    // The watch does not say when it sent a list, only that it was after the previous one. That list replaces what a
    // later `relist` added, so `listedAt` may move back.
    let previousSyncAt = 0;
    const handlers = {
      onSync(objects: KubeObject[]) {
        [listedAt, previousSyncAt] = [previousSyncAt, performance.now()];
        awaitingWatch.clear();
        enter('live', index.replaceAll(objects));
      },
      onChange,
    };
    while (!signal.aborted && state !== 'denied') {
      previousSyncAt = performance.now();
      await cluster.watch(type, namespace, handlers, { ...select(), signal }).catch(async (error) => {
        const denied = hasStatus(error, 403, 405);
        options.onError(error, denied);
        enter(denied ? 'denied' : 'failing');
        if (!denied) await sleep(RETRY_MS, signal).catch(() => {});
      });
    }
    markLoaded();
  }
  void Promise.resolve().then(keepWatching);

  async function relist(startedAt: number) {
    // An object that the watch adds meanwhile may be newer than the list, so only earlier objects can count as deleted.
    awaitingList = new Set(index.find(KEYS.all).map(KEYS.uid));
    const listed = await cluster.list(type, namespace, { ...select(), signal });
    listedAt = Math.max(listedAt, startedAt);
    for (const uid of listed.map(KEYS.uid)) {
      awaitingList.delete(uid);
      awaitingWatch.delete(uid);
    }
    const gone = [...awaitingList].flatMap((uid) => index.find(uid));
    for (const object of gone) awaitingWatch.add(KEYS.uid(object));
    notify([...gone.flatMap(leave), ...listed.flatMap(index.put)]);
  }

  let running: { startedAt: number; done: Promise<void> } | undefined;
  let queued: Promise<void> | undefined;
  let lastEndedAt = Number.NEGATIVE_INFINITY;

  async function relistWhenIdle() {
    await running?.done.catch(() => {});
    const pauseMs = lastEndedAt + REFRESH_GAP_MS - performance.now();
    if (pauseMs > 0) await sleep(pauseMs, signal);
    queued = undefined;
    if (state === 'denied') return;
    const startedAt = performance.now();
    const done = relist(startedAt).finally(() => {
      running = undefined;
      lastEndedAt = performance.now();
    });
    running = { startedAt, done };
    await done;
  }

  // A list that is already in flight may predate what the caller has seen, so by default a caller joins the next one.
  async function refresh(since = Number.POSITIVE_INFINITY) {
    if (listedAt >= since) return;
    if (running && running.startedAt >= since) return running.done;
    queued ??= relistWhenIdle();
    return queued;
  }

  return {
    get state() {
      return state;
    },
    get listedAt() {
      return listedAt;
    },
    loaded,
    find: index.find,
    wasDeleted: index.wasDeleted,
    count: index.count,
    refresh,
    subscribe(key, listener) {
      listeners.set(key, (listeners.get(key) ?? new Set()).add(listener));
      return () => listeners.get(key)?.delete(listener);
    },
  };
}
