import { setMaxListeners } from 'node:events';
import { onAbort } from '../model/abort.js';
import type { ResourceType } from '../model/resource-type.js';
import { type PollOptions, poll, sleep } from '../model/time.js';
import type { Cluster, Connection } from './cluster.js';
import { nameSelector } from './selection.js';

/** The objects that a check reads. */
export type Watched = { type: ResourceType; namespace: string } & ({ name: string } | { labelSelector: string });

/** Between two checks, however often the objects change. */
const LEAST_PAUSE_MS = 25;
/** For one connection. Further polls get a watch when one of these ends. */
const MAX_WATCHING = 16;

const watching = new WeakMap<Cluster, number>();

/**
 * As `poll`, but a change to these objects ends the pause. Only the check decides, so a watch that is forbidden or
 * silent costs nothing but time. The watches start after the first check, which usually passes.
 */
export async function pollOnChanges<T>(
  { cluster, signal: given }: Connection,
  watched: readonly Watched[],
  check: (isLast: boolean) => Promise<T | undefined>,
  options: Omit<PollOptions, 'signal'>,
): Promise<T | undefined> {
  let ended: AbortController | undefined;
  let changed = new AbortController();
  const wake = () => changed.abort();
  const stopListening = onAbort(given, wake);
  const count = (more: number) => watching.set(cluster, (watching.get(cluster) ?? 0) + more);

  function startWatching() {
    count(1);
    ended = new AbortController();
    const { signal } = ended;
    setMaxListeners(0, signal);
    // The first list counts as a change, because it may show one that the last check missed.
    for (const objects of watched) {
      const { type, namespace } = objects;
      const selection =
        'name' in objects ? { fieldSelector: nameSelector(objects.name) } : { labelSelector: objects.labelSelector };
      cluster
        .watch(type, namespace, { onSync: wake, onChange: wake }, { ...selection, metadataOnly: true, signal })
        .catch(() => {});
    }
  }

  async function pause(ms: number) {
    if (!ended && (watching.get(cluster) ?? 0) < MAX_WATCHING) startWatching();
    await sleep(Math.min(ms, LEAST_PAUSE_MS), given);
    if (ms > LEAST_PAUSE_MS) await sleep(ms - LEAST_PAUSE_MS, changed.signal).catch(() => given.throwIfAborted());
    changed = new AbortController();
  }

  try {
    return await poll(check, { ...options, signal: given }, pause);
  } finally {
    stopListening();
    if (ended) count(-1);
    ended?.abort();
  }
}
