import { dig } from '../model/json.js';
import type { KubeObject } from '../model/object.js';
import type { ResourceType } from '../model/resource-type.js';
import { sleep } from '../model/time.js';
import type { WatchHandlers, WatchOptions } from './cluster.js';
import { ApiError, hasStatus, UnreachableError } from './errors.js';
import { type Client, parseResponse } from './http/client.js';
import { TransportError } from './http/exchange.js';
import { splitLines } from './http/lines.js';
import { backoff } from './http/retry.js';
import { statusError } from './http/status.js';
import { acceptMetadata, listObjects, toObject } from './objects.js';
import { collectionPath, withQuery } from './paths.js';
import { nameSelector } from './selection.js';

export interface Watch {
  client: Client;
  type: ResourceType;
  namespace: string;
  handlers: WatchHandlers;
  selection: WatchOptions;
}

/** Why a watch ended, and whether it had worked until then. */
interface WatchOutcome {
  end: 'expired' | 'forbidden' | 'broken';
  worked: boolean;
}

const MAX_STALLED_ATTEMPTS = 3;
const MAX_POLLS = 60;

export async function watch(spec: Watch): Promise<void> {
  try {
    await keepInSync(spec);
  } catch (error) {
    if (!spec.selection.signal.aborted) throw error;
  }
}

export async function lastVersion(client: Client, type: ResourceType, object: KubeObject, signal: AbortSignal) {
  const { namespace = '', name = '', uid, resourceVersion = '' } = object.metadata;
  const done = new AbortController();
  const timer = setTimeout(() => done.abort(), client.timing.watchMs);
  let last: KubeObject | undefined;
  const onChange = (version: KubeObject, deleted: boolean) => {
    if (!deleted || version.metadata.uid !== uid) return;
    last = version;
    done.abort();
  };
  const selection = { fieldSelector: nameSelector(name), signal: AbortSignal.any([signal, done.signal]) };
  await watchFrom({ client, type, namespace, handlers: { onSync() {}, onChange }, selection }, resourceVersion)
    .catch(() => signal.throwIfAborted())
    .finally(() => clearTimeout(timer));
  return last;
}

async function keepInSync(spec: Watch): Promise<never> {
  const { client, type, namespace, handlers, selection } = spec;
  let synced = false;
  let failures = 0;
  let polls = type.verbs.includes('watch') ? 0 : Number.POSITIVE_INFINITY;
  for (;;) {
    const began = performance.now();
    const listed = await listObjects(client, type, namespace, selection).catch((error) => {
      const unreachable = error instanceof UnreachableError && client.hasResponded();
      const transient = synced && error instanceof ApiError && (error.status >= 500 || error.status === 429);
      if (!unreachable && !transient) throw error;
    });
    selection.signal.throwIfAborted();
    if (listed) {
      synced = true;
      handlers.onSync(listed.objects);
      if (polls-- <= 0) {
        const { end, worked } = await watchFrom(spec, listed.resourceVersion);
        failures = worked ? 0 : failures + 1;
        polls = end === 'forbidden' ? MAX_POLLS : Math.min(Math.floor(2 ** (failures - 1)) - 1, MAX_POLLS);
        client.debug(`The watch of ${type.plural} is ${end}; listing them again`);
      }
    }
    await sleep(began + client.timing.pollMs - performance.now(), selection.signal);
  }
}

/** Watches from this resourceVersion, reconnecting as needed, until a relist is required. */
async function watchFrom(spec: Watch, from: string): Promise<WatchOutcome> {
  const { client, type, selection } = spec;
  let version = from;
  let worked = false;
  for (let stalled = 0; stalled < MAX_STALLED_ATTEMPTS; ) {
    const [began, before] = [performance.now(), version];
    let failure: TransportError | ApiError | undefined;
    try {
      await readEvents(spec, version, (reached) => {
        version = reached;
      });
    } catch (error) {
      if (!(error instanceof TransportError || error instanceof ApiError)) throw error;
      client.debug(`The watch of ${type.plural} was interrupted: ${error.message}`);
      failure = error;
    }
    const progressed = version !== before || (!failure && performance.now() - began > client.timing.watchMs / 2);
    worked ||= progressed;
    if (hasStatus(failure, 410)) return { end: 'expired', worked };
    if (hasStatus(failure, 403, 405)) return { end: 'forbidden', worked };
    if (failure instanceof TransportError && failure.kind === 'silent') break;
    stalled = progressed ? 0 : stalled + 1;
    await sleep(backoff(stalled), selection.signal);
  }
  return { end: 'broken', worked };
}

async function readEvents(spec: Watch, resourceVersion: string, onVersion: (version: string) => void) {
  const { client, type, namespace, handlers } = spec;
  const { labelSelector, fieldSelector, metadataOnly, keep, signal } = spec.selection;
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
      const event = parseResponse(line);
      const change = dig(event, 'type');
      if (change === 'ERROR') throw statusError(dig(event, 'object'));
      if (!change) throw new TransportError('broken', 'its response is not a stream of events');
      const object = toObject(type, dig(event, 'object'), metadataOnly);
      onVersion(object.metadata.resourceVersion ?? resourceVersion);
      if (change !== 'BOOKMARK') handlers.onChange(keep?.(object) ?? object, change === 'DELETED');
    }
  }
}
