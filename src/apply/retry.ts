import { hasStatus, LostAnswerError } from '../kube/errors.js';
import { sleep } from '../model/time.js';

const ATTEMPTS = 8;
const FIRST_PAUSE_MS = 20;

/** Repeats a read-compute-write after a conflict or a lost answer. `again` tells it to read afresh. */
export async function rewriting<T>(attempt: (again: boolean) => Promise<T>, signal?: AbortSignal): Promise<T> {
  for (let made = 1; ; made++) {
    signal?.throwIfAborted();
    try {
      return await attempt(made > 1);
    } catch (error) {
      if (made === ATTEMPTS || !(hasStatus(error, 409) || error instanceof LostAnswerError)) throw error;
    }
    await sleep(FIRST_PAUSE_MS * 2 ** (made - 1) * (0.5 + Math.random()), signal);
  }
}
