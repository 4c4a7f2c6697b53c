import { hasStatus, LostAnswerError } from '../kube/errors.js';
import { sleep } from '../model/time.js';

const MAX_ATTEMPTS = 8;
const FIRST_BACKOFF_MS = 20;

/** Repeats a read-modify-write after a conflict or a lost response. `again` tells it to read the object again. */
export async function retryOnConflict<T>(attempt: (again: boolean) => Promise<T>, signal?: AbortSignal): Promise<T> {
  for (let made = 1; ; made++) {
    signal?.throwIfAborted();
    try {
      return await attempt(made > 1);
    } catch (error) {
      if (made === MAX_ATTEMPTS || !(hasStatus(error, 409) || error instanceof LostAnswerError)) throw error;
    }
    await sleep(FIRST_BACKOFF_MS * 2 ** (made - 1) * (0.5 + Math.random()), signal);
  }
}
