import type { ApiError } from '../errors.js';
import type { Timing } from '../timing.js';
import { TransportError } from './exchange.js';

export interface Failure {
  error: TransportError | ApiError;
  retryAfterMs?: number;
  /** Whether the request is idempotent. */
  repeatable: boolean;
  /** The number of attempts, including this one, and the time since the first began. */
  attempts: number;
  elapsedMs: number;
  /** Whether the server has ever responded to this process. */
  known: boolean;
  /** Whether the server was unreachable a moment ago. */
  returning: boolean;
  /** The result of /readyz just before this attempt, if it was checked. */
  ready?: boolean;
}

/** `lost`: the request may have taken effect. With `askReady`, the server's readiness is checked before the retry. */
export type Decision = 'fail' | 'lost' | { waitMs: number; askReady?: boolean };

const ATTEMPTS = 8;
const MAX_BACKOFF_MS = 2000;
const MAX_RETRY_AFTER_MS = 30_000;
/**
 * The server responds with 500 to a server-side apply of a manifest with type errors, though the manifest is at fault.
 */
export const ILL_TYPED = /failed to create typed patch object.*/s;
const CACHE_WARMING = 'storage is (re)initializing';

export function backoff(attempts: number, random = Math.random): number {
  return Math.min(50 * 2 ** (attempts - 1), MAX_BACKOFF_MS) * (0.5 + random() / 2);
}

export function decideRetry(failure: Failure, timing: Timing, random = Math.random): Decision {
  const { error, repeatable, attempts, elapsedMs, known, returning, ready, retryAfterMs = 0 } = failure;
  const backoffMs = backoff(attempts, random);
  const waitMs = Math.min(retryAfterMs, MAX_RETRY_AFTER_MS) + backoffMs;
  const inTime = elapsedMs < timing.outageMs;

  if (error instanceof TransportError) {
    const sent = error.kind === 'broken' || error.kind === 'silent';
    if (sent && !repeatable) return 'lost';
    if (known) return inTime ? { waitMs } : 'fail';
    const worthRetrying = elapsedMs < timing.firstContactMs || (sent && attempts < 2);
    return worthRetrying && error.kind !== 'untrusted' ? { waitMs } : 'fail';
  }

  const { status, message } = error;
  // A custom resource's watch cache fills within milliseconds of first use, but the server asks for a one-second wait.
  if (status === 429 && message === CACHE_WARMING) return inTime ? { waitMs: backoffMs } : 'fail';
  // If a cause follows the message, the cache cannot fill, for example because a conversion webhook is down.
  if (status === 429 && message.startsWith(CACHE_WARMING)) return attempts < ATTEMPTS ? { waitMs: backoffMs } : 'fail';
  if (status === 429) return inTime ? { waitMs } : 'fail';

  if (ILL_TYPED.test(message)) return 'fail';
  if (status >= 500 || status === 408) {
    if (!repeatable) return 'lost';
    if (attempts < ATTEMPTS) return inTime ? { waitMs, askReady: attempts === ATTEMPTS - 1 } : 'fail';
    // If the server is ready and still fails this request, retrying will not help. If it is not ready, it may be
    // restarting.
    return known && inTime && !ready ? { waitMs, askReady: true } : 'fail';
  }

  // A server that has just started rejects every request until it has loaded service accounts and RBAC.
  if ((status === 401 || status === 403) && returning && inTime && !ready) return { waitMs, askReady: true };
  // The transport reloads the credential before the retry.
  return status === 401 && attempts <= (known ? 3 : 1) ? { waitMs } : 'fail';
}
