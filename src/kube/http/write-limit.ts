import { onAbort } from '../../model/abort.js';

export interface WriteLimit {
  /** Runs the write when a slot is free. The write must call `throttled` for each 429 that it receives. */
  run<T>(signal: AbortSignal, write: (throttled: () => void) => Promise<T>): Promise<T>;
}

/** Limits the writes in flight. The limit halves on a 429, and grows by one for every four successes. */
export function createWriteLimit(maxInFlight: number): WriteLimit {
  const waiting = new Set<() => void>();
  let limit = maxInFlight;
  let running = 0;
  let halvings = 0;

  function admit(): void {
    for (const start of waiting) {
      if (running >= Math.floor(limit)) return;
      waiting.delete(start);
      running++;
      start();
    }
  }

  const acquire = (signal: AbortSignal) =>
    new Promise<void>((resolve, reject) => {
      const start = () => {
        forget();
        resolve();
      };
      waiting.add(start);
      const forget = onAbort(signal, () => {
        waiting.delete(start);
        reject(signal.reason);
      });
      admit();
    });

  return {
    async run(signal, write) {
      await acquire(signal);
      let seen = halvings;
      try {
        const result = await write(() => {
          // Concurrent writes are throttled together, which counts as one event.
          if (seen === halvings) {
            limit = Math.max(1, limit / 2);
            halvings++;
          }
          seen = halvings;
        });
        limit = Math.min(maxInFlight, limit + 0.25);
        return result;
      } finally {
        running--;
        admit();
      }
    },
  };
}
