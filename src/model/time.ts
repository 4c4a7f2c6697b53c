// All waiting goes through the global timers, so that tests can replace them with a fake clock.
import { onAbort } from './abort.js';

/** Rejects with the signal's reason as soon as it fires. */
export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(
      () => {
        stopListening?.();
        resolve();
      },
      Math.max(0, ms),
    );
    const stopListening =
      signal &&
      onAbort(signal, () => {
        clearTimeout(timer);
        reject(signal.reason);
      });
  });
}

export interface PollOptions {
  signal?: AbortSignal;
  timeoutMs: number;
  /** The first interval. It doubles up to `maxIntervalMs`, if that is given. */
  intervalMs: number;
  maxIntervalMs?: number;
}

/**
 * Repeats a check until it returns a value. The check always runs once at or after the deadline, with `isLast` set.
 * If it still returns nothing, the result is undefined.
 */
export async function poll<T>(
  check: (isLast: boolean) => Promise<T | undefined>,
  { signal, timeoutMs, intervalMs, maxIntervalMs = intervalMs }: PollOptions,
  pause = sleep,
): Promise<T | undefined> {
  const deadline = performance.now() + timeoutMs;
  for (let ms = intervalMs; ; ms = Math.min(ms * 2, maxIntervalMs)) {
    const isLast = performance.now() >= deadline;
    const value = await check(isLast);
    if (value !== undefined || isLast) return value;
    await pause(Math.ceil(Math.min(ms, deadline - performance.now())), signal);
  }
}

/** Repeats work for as long as it fails with a temporary error. After the timeout, that error is thrown. */
export async function retryWhile<T extends object>(
  isTemporary: (error: unknown) => boolean,
  work: () => Promise<T>,
  options: PollOptions,
): Promise<T> {
  const attempt = (isLast: boolean) =>
    work().catch((error: unknown) => {
      if (isLast || !isTemporary(error)) throw error;
      return undefined;
    });
  // The last attempt either returns a value or throws.
  return (await poll(attempt, options)) as T;
}
