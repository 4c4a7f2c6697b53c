import { STATUS_CODES } from 'node:http';
import { dig, digObjects, digString, type Json } from '../../model/json.js';
import { ApiError } from '../errors.js';

/** Converts a Status object to an ApiError. */
export function statusError(status: Json | undefined, code = Number(dig(status, 'code'))): ApiError {
  const causes = digObjects(status, 'details', 'causes').map((cause) => ({
    reason: digString(cause, 'reason'),
    message: digString(cause, 'message'),
    field: digString(cause, 'field'),
  }));
  const reason = digString(status, 'reason') || phraseOf(code).replaceAll(' ', '');
  return new ApiError(code, reason, digString(status, 'message') || phraseOf(code), causes);
}

/**
 * Converts an error response to an ApiError. The body is a Status, unless it came from a gateway or a plain handler.
 */
export function responseError(code: number, body: string): ApiError {
  try {
    const status: Json = JSON.parse(body);
    if (digString(status, 'message')) return statusError(status, code);
  } catch {
    // The body is plain text or HTML.
  }
  const text = body.trimStart().startsWith('<') ? '' : body.replace(/\s+/g, ' ').trim().slice(0, 200);
  return statusError({ message: `the server responded with ${code} ${phraseOf(code)}${text && `: ${text}`}` }, code);
}

function phraseOf(code: number): string {
  return STATUS_CODES[code] ?? 'Unknown';
}

/** Extracts the messages from Warning headers, which Node joins with commas. */
export function parseWarnings(header: string | undefined): string[] {
  const text = Buffer.from(header ?? '', 'latin1').toString();
  return [...text.matchAll(/299 \S+ "((?:[^"\\]|\\.)*)"/g)].map(([, quoted = '']) => quoted.replace(/\\(.)/g, '$1'));
}

export function parseRetryAfter(header: string | undefined, now = Date.now()): number | undefined {
  if (!header) return undefined;
  const ms = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - now;
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}
