import { dig } from '../model/json.js';
import type { KubeObject } from '../model/object.js';
import type { ResourceType } from '../model/resource-type.js';
import { sleep } from '../model/time.js';
import type { WatchHandlers } from './cluster.js';
import { ApiError, hasStatus, UnreachableError } from './errors.js';
import { type Client, parseAnswer } from './http/client.js';
import { Fault } from './http/exchange.js';
import { splitLines } from './http/lines.js';
import { backoff } from './http/retry.js';
import { statusError } from './http/status.js';
import { acceptMetadata, listObjects, type Selection, toObject } from './objects.js';
import { collectionPath, withQuery } from './paths.js';

export interface Watch {
  client: Client;
  type: ResourceType;
  namespace: string;
  handlers: WatchHandlers;
  selection: Selection;
}

/** How a stretch of watching ended, and whether it had worked until then. */
interface Stretch {
  end: 'expired' | 'forbidden' | 'broken';
  worked: boolean;
}

const FRUITLESS_ATTEMPTS = 3;
const MOST_POLLS = 60;

export async function watch(subject: Watch): Promise<void> {
  try {
    await keepInSync(subject);
  } catch (error) {
    if (!subject.selection.signal.aborted) throw error;
  }
}

export async function lastVersion(client: Client, type: ResourceType, object: KubeObject, signal: AbortSignal) {
  const { namespace = '', name, uid, resourceVersion = '' } = object.metadata;
  const enough = new AbortController();
  const timer = setTimeout(() => enough.abort(), client.timing.watchMs);
  let last: KubeObject | undefined;
  const onChange = (version: KubeObject, deleted: boolean) => {
    if (!deleted || version.metadata.uid !== uid) return;
    last = version;
    enough.abort();
  };
  const selection = { fieldSelector: `metadata.name=${name}`, signal: AbortSignal.any([signal, enough.signal]) };
  await follow({ client, type, namespace, handlers: { onSync() {}, onChange }, selection }, resourceVersion)
    .catch(() => signal.throwIfAborted())
    .finally(() => clearTimeout(timer));
  return last;
}

async function keepInSync(subject: Watch): Promise<never> {
  const { client, type, namespace, handlers, selection } = subject;
  let synced = false;
  let breakdowns = 0;
  let polls = type.verbs.includes('watch') ? 0 : Number.POSITIVE_INFINITY;
  for (;;) {
    const began = performance.now();
    const listed = await listObjects(client, type, namespace, selection).catch((error) => {
      const away = error instanceof UnreachableError && client.isKnown();
      const ailing = synced && error instanceof ApiError && (error.status >= 500 || error.status === 429);
      if (!away && !ailing) throw error;
    });
    selection.signal.throwIfAborted();
    if (listed) {
      synced = true;
      handlers.onSync(listed.objects);
      if (polls-- <= 0) {
        const { end, worked } = await follow(subject, listed.resourceVersion);
        breakdowns = worked ? 0 : breakdowns + 1;
        polls = end === 'forbidden' ? MOST_POLLS : Math.min(Math.floor(2 ** (breakdowns - 1)) - 1, MOST_POLLS);
        client.debug(`The watch of ${type.plural} is ${end}; listing them again`);
      }
    }
    await sleep(began + client.timing.pollMs - performance.now(), selection.signal);
  }
}

/** Watches from this version on, over as many requests as it takes, until only a new list can help. */
async function follow(subject: Watch, from: string): Promise<Stretch> {
  const { client, type, selection } = subject;
  let version = from;
  let worked = false;
  for (let fruitless = 0; fruitless < FRUITLESS_ATTEMPTS; ) {
    const [began, before] = [performance.now(), version];
    let failure: Fault | ApiError | undefined;
    try {
      await readEvents(subject, version, (reached) => {
        version = reached;
      });
    } catch (error) {
      if (!(error instanceof Fault || error instanceof ApiError)) throw error;
      client.debug(`The watch of ${type.plural} was interrupted: ${error.message}`);
      failure = error;
    }
    const fruitful = version !== before || (!failure && performance.now() - began > client.timing.watchMs / 2);
    worked ||= fruitful;
    if (hasStatus(failure, 410)) return { end: 'expired', worked };
    if (hasStatus(failure, 403, 405)) return { end: 'forbidden', worked };
    if (failure instanceof Fault && failure.kind === 'silent') break;
    fruitless = fruitful ? 0 : fruitless + 1;
    await sleep(backoff(fruitless), selection.signal);
  }
  return { end: 'broken', worked };
}

async function readEvents(subject: Watch, resourceVersion: string, onVersion: (version: string) => void) {
  const { client, type, namespace, handlers } = subject;
  const { labelSelector, fieldSelector, metadataOnly, signal } = subject.selection;
  const path = withQuery(collectionPath(type, namespace), {
    watch: true,
    allowWatchBookmarks: true,
    resourceVersion,
    timeoutSeconds: Math.ceil(client.timing.watchMs / 1000),
    labelSelector,
    fieldSelector,
  });
  const accept = metadataOnly ? acceptMetadata('PartialObjectMetadata') : undefined;
  const { body } = await client.stream({ path, accept, signal });
  const lines = splitLines();
  for await (const chunk of body) {
    for (const line of lines.push(chunk).filter(Boolean)) {
      signal.throwIfAborted();
      const event = parseAnswer(line);
      const change = dig(event, 'type');
      if (change === 'ERROR') throw statusError(dig(event, 'object'));
      if (!change) throw new Fault('broken', 'its answer is not a stream of events');
      const object = toObject(type, dig(event, 'object'), metadataOnly);
      onVersion(object.metadata.resourceVersion ?? resourceVersion);
      if (change !== 'BOOKMARK') handlers.onChange(object, change === 'DELETED');
    }
  }
}
