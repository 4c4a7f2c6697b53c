import { type Json, parseJson, stringifyJson } from '../../model/json.js';
import { sleep } from '../../model/time.js';
import type { AuthContext } from '../auth/credential.js';
import type { ConnectOptions } from '../cluster.js';
import { ApiError, LostAnswerError } from '../errors.js';
import type { Timing } from '../timing.js';
import { readText } from './body.js';
import { type HttpResponse, TransportError } from './exchange.js';
import { explainRequestError } from './explain.js';
import { decideRetry } from './retry.js';
import { parseRetryAfter, parseWarnings, responseError } from './status.js';
import { createTransport } from './transport.js';

export interface Call {
  /** Defaults to GET. */
  method?: string;
  /** Includes the query string. */
  path: string;
  accept?: string;
  contentType?: string;
  body?: Json;
  signal: AbortSignal;
  /** The request is not idempotent, so it must not be sent twice. */
  once?: boolean;
  urgent?: boolean;
  onThrottle?(): void;
  beforeAttempt?(): Promise<void>;
}

export interface Client {
  timing: Timing;
  json(call: Call): Promise<Json>;
  text(call: Call): Promise<string>;
  /** `read` is called again for each attempt. */
  read<T>(call: Call, read: (response: HttpResponse) => Promise<T>): Promise<T>;
  /** Makes one attempt, and throws a TransportError or an ApiError. The caller knows how to resume its stream. */
  stream(call: Call): Promise<HttpResponse>;
  /** Whether the server has ever responded. */
  hasResponded(): boolean;
  debug(message: string): void;
}

const RECENT_OUTAGE_MS = 60_000;

export function createClient(context: AuthContext, onNotice: ConnectOptions['onNotice']): Client {
  const { target, masker, timing } = context;
  const send = createTransport(context);
  const warned = new Set<string>();
  const retryAfter = new WeakMap<Error, number | undefined>();
  const debug = (message: string) => onNotice?.('debug', masker.maskText(message));
  let known = false;
  let unreachableAt = Number.NEGATIVE_INFINITY;

  async function attempt(call: Call, answerMs: number, streaming = false): Promise<HttpResponse> {
    const { method = 'GET', path, accept = 'application/json', contentType = 'application/json', signal } = call;
    const body = call.body === undefined ? undefined : stringifyJson(call.body);
    const headers = {
      accept,
      ...(target.server.compress && !streaming && { 'accept-encoding': 'gzip' }),
      ...(body && { 'content-type': contentType, 'content-length': Buffer.byteLength(body) }),
    };
    const silenceMs = streaming ? timing.watchMs + timing.streamMs : answerMs;
    const priority = streaming || Boolean(call.urgent);
    const response = await send({ method, path, headers, body, signal, answerMs, silenceMs, priority }).catch(
      (error) => {
        if (known && error instanceof TransportError && error.kind === 'unreachable') unreachableAt = performance.now();
        throw error;
      },
    );

    // Warnings on reads only say that a kind is deprecated, and pruning lists every kind, even unused ones.
    for (const warning of method === 'GET' ? [] : parseWarnings(response.headers.warning)) {
      if (!warned.has(warning)) onNotice?.('warning', masker.maskText(warning));
      warned.add(warning);
    }
    if (response.status < 300) return response;
    const error = responseError(response.status, masker.maskText(await readText(response)));
    retryAfter.set(error, parseRetryAfter(response.headers['retry-after']));
    known ||= response.status < 500 && response.status !== 401;
    throw error;
  }

  async function isReady({ signal }: Call): Promise<boolean> {
    try {
      await readText(await attempt({ path: '/readyz', accept: '*/*', signal }, timing.streamMs));
      return true;
    } catch (error) {
      // If /readyz is forbidden, there is no reason to keep waiting.
      return error instanceof ApiError && error.status < 500 && error.status !== 429;
    }
  }

  async function sendWithRetries<T>(call: Call, read: (response: HttpResponse) => Promise<T>): Promise<T> {
    const began = performance.now();
    let answerMs = call.urgent ? timing.urgentMs : call.once ? timing.writeMs : timing.readMs;
    let ready: boolean | undefined;
    for (let attempts = 1; ; attempts++) {
      await call.beforeAttempt?.();
      try {
        const result = await read(await attempt(call, answerMs));
        known = true;
        return result;
      } catch (error) {
        call.signal.throwIfAborted();
        if (!(error instanceof TransportError || error instanceof ApiError)) throw error;
        const now = performance.now();
        const history = {
          attempts,
          elapsedMs: now - began,
          known,
          returning: now - unreachableAt < RECENT_OUTAGE_MS,
          ready,
        };
        const next = decideRetry(
          { error, retryAfterMs: retryAfter.get(error), repeatable: !call.once, ...history },
          timing,
        );
        if (next === 'lost') throw new LostAnswerError(error.message, { cause: error });
        if (next === 'fail') throw explainRequestError(error, target, known);

        if (error instanceof ApiError && error.status === 429) call.onThrottle?.();
        if (error instanceof TransportError && error.kind === 'silent' && !call.urgent) answerMs *= 2;
        debug(`${call.method ?? 'GET'} ${call.path.split('?')[0]}: ${error.message}; trying again`);
        await sleep(next.waitMs, call.signal);
        ready = next.askReady ? await isReady(call) : undefined;
      }
    }
  }

  return {
    timing,
    json: (call) => sendWithRetries(call, (response) => readText(response).then(parseResponse)),
    text: (call) => sendWithRetries(call, readText),
    read: sendWithRetries,
    stream: (call) => attempt(call, timing.streamMs, true),
    hasResponded: () => known,
    debug,
  };
}

export function parseResponse(text: string): Json {
  try {
    return parseJson(text);
  } catch {
    throw new TransportError('broken', 'its response is not JSON');
  }
}
