import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http';
import { onAbort } from '../../model/abort.js';
import { formatDuration } from '../../model/duration.js';
import { messageOf } from '../../model/errors.js';

export interface HttpRequest {
  method: string;
  path: string;
  headers: OutgoingHttpHeaders;
  body?: string;
  signal: AbortSignal;
  /** The longest wait for the answer to begin, and then for each further piece of it. */
  answerMs: number;
  silenceMs: number;
  /** Never waits behind other requests: a stream, which has no end to wait for either, or an urgent write. */
  priority: boolean;
}

export interface HttpResponse {
  status: number;
  headers: IncomingHttpHeaders;
  /** Throws a Fault if it is cut short. Read it, or call `discard`. */
  body: AsyncIterable<Buffer>;
  discard(): void;
}

/**
 * No whole answer came. After `unreachable`, `untrusted` and `unsent`, the server has certainly not acted on the
 * request.
 */
export class Fault extends Error {
  constructor(
    readonly kind: 'unreachable' | 'untrusted' | 'unsent' | 'broken' | 'silent',
    message: string,
  ) {
    super(message);
  }
}

/** One request under way, in either version of HTTP. */
export interface Wire {
  answer: Promise<Omit<HttpResponse, 'discard'>>;
  cancel(): void;
  wasSent(): boolean;
  /** For a body that has ended without an error. */
  wasCut(): boolean;
}

export interface Connection {
  /** How many requests it carries at once: 0 when it will take no more. */
  capacity(): number;
  start(request: HttpRequest): Wire;
  /** Takes no more requests, and closes after those under way. */
  retire(): void;
}

/** Holds a request to its deadlines and its signal, and turns whatever else goes wrong into a Fault. */
export async function exchange(connection: Connection, request: HttpRequest, onEnd: () => void): Promise<HttpResponse> {
  const { signal } = request;
  let wire: Wire;
  try {
    wire = connection.start(request);
  } catch (error) {
    connection.retire();
    onEnd();
    throw new Fault('unsent', messageOf(error));
  }

  let silence: Fault | undefined;
  const allow = (ms: number) =>
    setTimeout(() => {
      silence = new Fault('silent', `no answer for ${formatDuration(ms)}`);
      wire.cancel();
    }, ms);
  let timer = allow(request.answerMs);
  let ended = false;
  const forget = onAbort(signal, wire.cancel);
  const end = () => {
    if (ended) return;
    ended = true;
    clearTimeout(timer);
    forget();
    wire.cancel();
    onEnd();
  };
  const explain = (error: unknown) =>
    signal.aborted ? signal.reason : (silence ?? new Fault(wire.wasSent() ? 'broken' : 'unsent', describe(error)));

  const answer = await wire.answer.catch((error) => {
    const fault = explain(error);
    // The next attempt should not go down the same hole.
    if (silence) connection.retire();
    end();
    throw fault;
  });
  clearTimeout(timer);
  timer = allow(request.silenceMs);

  async function* body() {
    try {
      for await (const chunk of answer.body) {
        timer.refresh();
        yield chunk;
      }
      if (wire.wasCut()) throw new Error('the connection was cut');
    } catch (error) {
      throw explain(error);
    } finally {
      end();
    }
  }
  return { ...answer, body: body(), discard: end };
}

/** OpenSSL's message is a line of its own internals, and one failure for each address of a host has no message. */
export function describe(error: unknown): string {
  if (error instanceof AggregateError) return error.errors.map(describe).join(', ');
  return error instanceof Error && 'reason' in error ? `TLS: ${error.reason}` : messageOf(error);
}
