import type { ApiError } from '../errors.js';
import type { Timing } from '../timing.js';
import { Fault } from './exchange.js';

export interface Failure {
  error: Fault | ApiError;
  retryAfterMs?: number;
  /** Whether doing it twice is as good as doing it once. */
  repeatable: boolean;
  /** The attempts so far, this one included, and the time since the first began. */
  attempts: number;
  elapsedMs: number;
  /** Whether the server has ever answered this process. */
  known: boolean;
  /** Whether it could not be reached a moment ago. */
  returning: boolean;
  /** What the server said of its own readiness just before this attempt, if it was asked. */
  ready?: boolean;
}

/** `lost`: the request may have taken effect. With `askReady`, the server's readiness is checked before the retry. */
export type Decision = 'fail' | 'lost' | { waitMs: number; askReady?: boolean };

const ATTEMPTS = 8;
const LONGEST_WAIT_MS = 2000;
const LONGEST_RETRY_AFTER_MS = 30_000;
/** A server-side apply of an ill-typed manifest is answered with a 500, as if the server were at fault. */
export const ILL_TYPED = /failed to create typed patch object.*/s;
const WARMING = 'storage is (re)initializing';

export function backoff(attempts: number, random = Math.random): number {
  return Math.min(50 * 2 ** (attempts - 1), LONGEST_WAIT_MS) * (0.5 + random() / 2);
}

export function decide(failure: Failure, timing: Timing, random = Math.random): Decision {
  const { error, repeatable, attempts, elapsedMs, known, returning, ready, retryAfterMs = 0 } = failure;
  const soon = backoff(attempts, random);
  const waitMs = Math.min(retryAfterMs, LONGEST_RETRY_AFTER_MS) + soon;
  const inTime = elapsedMs < timing.outageMs;

  if (error instanceof Fault) {
    const sent = error.kind === 'broken' || error.kind === 'silent';
    if (sent && !repeatable) return 'lost';
    if (known) return inTime ? { waitMs } : 'fail';
    const hopeful = elapsedMs < timing.firstContactMs || (sent && attempts < 2);
    return hopeful && error.kind !== 'untrusted' ? { waitMs } : 'fail';
  }

  const { status, message } = error;
  // A custom kind's cache fills on first use, within milliseconds, yet the server asks for a whole second.
  if (status === 429 && message === WARMING) return inTime ? { waitMs: soon } : 'fail';
  // With a cause after it, the cache cannot fill, as when a conversion webhook is down.
  if (status === 429 && message.startsWith(WARMING)) return attempts < ATTEMPTS ? { waitMs: soon } : 'fail';
  if (status === 429) return inTime ? { waitMs } : 'fail';

  if (ILL_TYPED.test(message)) return 'fail';
  if (status >= 500 || status === 408) {
    if (!repeatable) return 'lost';
    if (attempts < ATTEMPTS) return inTime ? { waitMs, askReady: attempts === ATTEMPTS - 1 } : 'fail';
    // A server that is ready and still fails this request will go on failing it. One that is not may be restarting.
    return known && inTime && !ready ? { waitMs, askReady: true } : 'fail';
  }

  // A server that has just started refuses everyone until it has loaded the accounts and roles.
  if ((status === 401 || status === 403) && returning && inTime && !ready) return { waitMs, askReady: true };
  // The transport renews the credential meanwhile.
  return status === 401 && attempts <= (known ? 3 : 1) ? { waitMs } : 'fail';
}
