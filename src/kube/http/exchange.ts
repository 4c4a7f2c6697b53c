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
  /** The timeouts for the response headers, and then for each chunk of the body. */
  answerMs: number;
  silenceMs: number;
  /** Never queues behind other requests. Used for streams, which have no end, and for urgent writes. */
  priority: boolean;
}

export interface HttpResponse {
  status: number;
  headers: IncomingHttpHeaders;
  /** Throws a TransportError if it is truncated. The caller must read it or call `discard`. */
  body: AsyncIterable<Buffer>;
  discard(): void;
}

/**
 * No complete response arrived. After `unreachable`, `untrusted` and `unsent`, the server has definitely not acted on
 * the request.
 */
export class TransportError extends Error {
  constructor(
    readonly kind: 'unreachable' | 'untrusted' | 'unsent' | 'broken' | 'silent',
    message: string,
  ) {
    super(message);
  }
}

/** A request in flight, over HTTP/1.1 or HTTP/2. */
export interface InFlightRequest {
  response: Promise<Omit<HttpResponse, 'discard'>>;
  cancel(): void;
  wasSent(): boolean;
  /** Whether a body that ended without an error was in fact truncated. */
  wasTruncated(): boolean;
}

export interface Connection {
  /** How many concurrent requests it can carry, or 0 if it accepts no more. */
  capacity(): number;
  start(request: HttpRequest): InFlightRequest;
  /** Stops accepting requests, and closes when those in flight have finished. */
  retire(): void;
}

/** Runs a request with its timeouts and abort signal, and converts any other failure to a TransportError. */
export async function exchange(connection: Connection, request: HttpRequest, onEnd: () => void): Promise<HttpResponse> {
  const { signal } = request;
  let inFlight: InFlightRequest;
  try {
    inFlight = connection.start(request);
  } catch (error) {
    connection.retire();
    onEnd();
    throw new TransportError('unsent', messageOf(error));
  }

  let silence: TransportError | undefined;
  const allow = (ms: number) =>
    setTimeout(() => {
      silence = new TransportError('silent', `no response for ${formatDuration(ms)}`);
      inFlight.cancel();
    }, ms);
  let timer = allow(request.answerMs);
  let ended = false;
  const forget = onAbort(signal, inFlight.cancel);
  const end = () => {
    if (ended) return;
    ended = true;
    clearTimeout(timer);
    forget();
    inFlight.cancel();
    onEnd();
  };
  const explain = (error: unknown) =>
    signal.aborted
      ? signal.reason
      : (silence ?? new TransportError(inFlight.wasSent() ? 'broken' : 'unsent', describeNetworkError(error)));

  const answer = await inFlight.response.catch((error) => {
    const fault = explain(error);
    // The connection may be dead, so the retry must use another.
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
      if (inFlight.wasTruncated()) throw new Error('the connection was closed unexpectedly');
    } catch (error) {
      throw explain(error);
    } finally {
      end();
    }
  }
  return { ...answer, body: body(), discard: end };
}

/** OpenSSL's messages are unreadable, and the AggregateError for a host with several addresses has no message. */
export function describeNetworkError(error: unknown): string {
  if (error instanceof AggregateError) return error.errors.map(describeNetworkError).join(', ');
  return error instanceof Error && 'reason' in error ? `TLS: ${error.reason}` : messageOf(error);
}
