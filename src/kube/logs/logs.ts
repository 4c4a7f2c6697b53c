import { onAbort } from '../../model/abort.js';
import { DavitError } from '../../model/errors.js';
import { cutLongLine, MAX_LINE_LENGTH } from '../../model/long-line.js';
import { TYPES } from '../../model/resource-type.js';
import { sleep } from '../../model/time.js';
import type { FollowedLog, LogAddress } from '../cluster.js';
import { ApiError, hasStatus, UnreachableError } from '../errors.js';
import { readChunks } from '../http/body.js';
import type { Client } from '../http/client.js';
import { TransportError } from '../http/exchange.js';
import { splitLines } from '../http/lines.js';
import { backoff } from '../http/retry.js';
import { listObjects } from '../objects.js';
import { objectPath, withQuery } from '../paths.js';
import { nameSelector } from '../selection.js';
import { createLogCursor } from './cursor.js';
import { currentRun, hasContainer, hasEnded, mayRestart, type RunState, runState } from './run.js';

const ATTEMPTS_AFTER_END = 8;
/** The kubelet rotates a log at 10 MiB by default. A log below this size is not worth a request to find out. */
const MAY_ROTATE_FROM_BYTES = 1_000_000;
const STAMP_BYTES = 64;
/** Enough of a timestamped line to tell whether its text is too long. */
const KEPT_LENGTH = MAX_LINE_LENGTH + STAMP_BYTES;

export function logPath(address: LogAddress, query: Parameters<typeof withQuery>[1]): string {
  const { container, previous } = address;
  return withQuery(`${objectPath(TYPES.pod, address)}/log`, { container, previous, ...query });
}

export async function readLog(client: Client, address: LogAddress, tailLines: number | undefined, signal: AbortSignal) {
  const { lines, rest } = await readLines(client, logPath(address, { tailLines }), signal);
  // The kubelet sends this with status 200 for a container that it has just garbage-collected.
  if ((lines[0] ?? rest).startsWith('unable to retrieve container logs')) return [];
  return [...lines.map((line) => line.replace(/\r$/, '')), ...(rest ? [rest] : [])].map(cutLongLine);
}

/** Keeps only the start of a long line as it arrives. `rest` is the text after the last line break. */
function readLines(client: Client, path: string, signal: AbortSignal) {
  return client.read({ path, accept: '*/*', signal }, async (response) => {
    const splitter = splitLines(KEPT_LENGTH);
    const batches: string[][] = [];
    await readChunks(response, (chunk) => batches.push(splitter.push(chunk)));
    return { lines: batches.flat(), rest: splitter.rest() };
  });
}

export async function followLog(
  client: Client,
  address: LogAddress,
  onLine: (line: string) => void,
  signal: AbortSignal,
  exited?: AbortSignal,
): Promise<FollowedLog> {
  const run = await startedRun(client, address, signal);
  if (!run) return { wasRotated: false };
  const locate = async () => runState(await findPod(client, address, signal), address.container, run.id);
  const cursor = createLogCursor();
  let flush: (() => void) | undefined;
  let delivered = 0;
  let deliveredBytes = 0;
  let isEmpty = false;

  async function hasRestarted(state: RunState, sinceTime: string | undefined): Promise<boolean> {
    if (!sameLog(state, await locate())) return true;
    if (state === 'previous' || !sinceTime) return false;
    // The pod's status may lag seconds behind a restart. The kubelet's own previous log does not.
    const path = logPath(address, { timestamps: true, sinceTime, previous: true });
    const { lines, rest } = await readLines(client, path, signal).catch((error) => {
      if (hasStatus(error, 400)) return { lines: [], rest: '' };
      throw error;
    });
    return [...lines, rest].some(cursor.knows);
  }

  /** Returns false if the container has restarted, because the response may then be another instance's log. */
  async function read(state: RunState, stop: AbortSignal): Promise<boolean> {
    const { sinceTime, accept } = cursor.resume();
    const query = { timestamps: true, sinceTime, follow: state === 'running', previous: state === 'previous' };
    const response = await client.stream({ path: logPath(address, query), accept: '*/*', signal: stop });
    try {
      if (run?.mayRestart && (await hasRestarted(state, sinceTime))) return false;
      const lines = splitLines(KEPT_LENGTH);
      const deliver = (line: string) => {
        signal.throwIfAborted();
        const text = accept(line);
        if (text === undefined) return;
        delivered++;
        deliveredBytes += line.length;
        flush = undefined;
        onLine(cutLongLine(text));
      };
      let bytes = 0;
      for await (const chunk of response.body) {
        bytes += chunk.length;
        for (const line of lines.push(chunk)) deliver(line);
      }
      isEmpty = bytes === 0 && state !== 'running';
      flush = () => deliver(lines.rest());
      return true;
    } finally {
      response.discard();
    }
  }

  /** The kubelet serves only its newest file, and a stream that it moves to that file can skip lines without a sign. */
  async function wasRotated(state: RunState): Promise<boolean> {
    if (cursor.hasGap() || (isEmpty && delivered > 0)) return true;
    if (deliveredBytes < MAY_ROTATE_FROM_BYTES || state === 'gone') return false;
    const path = logPath(address, { timestamps: true, limitBytes: STAMP_BYTES, previous: state === 'previous' });
    return client.text({ path, accept: '*/*', signal }).then(cursor.beginsElsewhere, () => false);
  }

  // At the reported exit the stream is dropped, once, for a read of the rest. After enough lines for a rotation it is
  // followed to its end instead, since only the open stream still has the older file.
  const hurry = new AbortController();
  if (exited) onAbort(exited, () => deliveredBytes < MAY_ROTATE_FROM_BYTES && hurry.abort());
  let hasHurried = false;

  let { state } = run;
  // A stream can end early without an error, so the log is complete only after a full read that began after the exit.
  for (let idle = 0, failures = 0; state !== 'gone'; state = await locate()) {
    const before = delivered;
    const stop: AbortSignal = state === 'running' && !hasHurried ? AbortSignal.any([signal, hurry.signal]) : signal;
    try {
      if ((await read(state, stop)) && state !== 'running') break;
    } catch (error) {
      signal.throwIfAborted();
      hasHurried ||= stop.aborted;
      if (stop.aborted) continue;
      if (!(error instanceof TransportError || error instanceof ApiError) || hasStatus(error, 403)) throw error;
      client.debug(`The log of ${address.name} was interrupted: ${error.message}`);
      if (state !== 'running' && delivered === before && ++failures >= ATTEMPTS_AFTER_END) {
        throw error instanceof ApiError ? error : new UnreachableError(`Cannot read the log: ${error.message}.`);
      }
    }
    idle = delivered > before ? 0 : idle + 1;
    // Poll quickly: the pod's status lags about a second behind the end of its log, and the deploy is waiting.
    const pauseMs = failures > 0 ? backoff(failures) : Math.min(idle * 50, client.timing.pollMs);
    await sleep(pauseMs, stop).catch(() => signal.throwIfAborted());
    hasHurried ||= stop.aborted;
  }
  // An unterminated line is held back until the log is known to be complete.
  flush?.();
  return { wasRotated: await wasRotated(state) };
}

function sameLog(before: RunState, after: RunState): boolean {
  return before === after || (before === 'running' && after === 'ended');
}

/** Waits for the container to start. Returns undefined if it never will. */
async function startedRun(client: Client, address: LogAddress, signal: AbortSignal) {
  for (let attempts = 1; ; attempts++) {
    const pod = await findPod(client, address, signal);
    if (!pod) return undefined;
    if (!hasContainer(pod, address.container)) {
      throw new DavitError(`Pod/${address.name} has no container "${address.container}".`);
    }
    const id = currentRun(pod, address);
    if (id) return { id, state: runState(pod, address.container, id), mayRestart: mayRestart(pod, address.container) };
    if (address.previous || hasEnded(pod)) return undefined;
    await sleep(backoff(attempts), signal);
  }
}

/** Uses `list`, which watching a rollout already requires, so that users need not grant `get` as well. */
async function findPod(client: Client, { namespace, name }: LogAddress, signal: AbortSignal) {
  const { objects } = await listObjects(client, TYPES.pod, namespace, {
    fieldSelector: nameSelector(name),
    signal,
  });
  return objects[0];
}
