import { STATUS_CODES } from 'node:http';
import type { ApiError } from '../errors.js';
import { type HttpResponse, TransportError } from './exchange.js';
import { statusError } from './status.js';

/** Go's limit, and so kubectl's. */
const MAX_REQUESTS = 10;
const MAX_DRAINED_BYTES = 4096;

/**
 * Sends a request to the server, and then to each `location` that a 307 or 308 names. Any other redirect is an ApiError.
 * Go would turn a write into a GET for those, whose answer looks like the write's success.
 */
export async function followRedirects(
  first: URL,
  send: (location?: URL) => Promise<HttpResponse>,
): Promise<HttpResponse> {
  let location: URL | undefined;
  for (let sent = 1; ; sent++) {
    const response = await send(location).catch((error) => {
      if (!location || !(error instanceof TransportError)) throw error;
      throw new TransportError(error.kind, `the request was redirected to ${location.origin}: ${error.message}`);
    });
    if (response.status < 300 || response.status >= 400) return response;
    await drain(response);
    location = nextLocation(location ?? first, response, sent);
  }
}

function nextLocation(from: URL, { status, headers: { location } }: HttpResponse, sent: number): URL {
  const refusal = (detail: string): ApiError => {
    const message = `${from.origin} responded with ${status} ${STATUS_CODES[status] ?? 'Redirect'}${detail}. Check the cluster's server in the kubeconfig, and any proxy in front of it.`;
    return statusError({ message }, status);
  };
  const to = location && URL.canParse(location, from.href) ? new URL(location, from) : undefined;
  if (!to || !/^https?:$/.test(to.protocol)) throw refusal(' and no valid Location');
  // The query may hold a credential.
  const place = `, to ${to.origin}${to.pathname}`;
  if (status !== 307 && status !== 308) throw refusal(`${place}. davit follows only 307 and 308`);
  if (from.protocol === 'https:' && to.protocol === 'http:') throw refusal(`${place}, which is not encrypted`);
  if (sent >= MAX_REQUESTS) throw refusal(`${place}. The request has been redirected ${sent} times`);
  return to;
}

/** Reads a short body to its end, so that an HTTP/1.1 connection can be used again. */
async function drain({ body }: HttpResponse): Promise<void> {
  let bytes = 0;
  try {
    for await (const chunk of body) {
      bytes += chunk.length;
      if (bytes > MAX_DRAINED_BYTES) return;
    }
  } catch {
    // The headers have already said that the request was not acted on, and where it should go.
  }
}
