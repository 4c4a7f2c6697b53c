import { onAbort } from '../../model/abort.js';

export interface WriteLimit {
  /** Runs the write when there is room. It calls `throttled` for each 429 that it gets. */
  run<T>(signal: AbortSignal, write: (throttled: () => void) => Promise<T>): Promise<T>;
}

/** Bounds the writes in flight. The bound halves when the server pushes back, and regains one for four successes. */
export function createWriteLimit(most: number): WriteLimit {
  const waiting = new Set<() => void>();
  let limit = most;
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

  const turn = (signal: AbortSignal) =>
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
      await turn(signal);
      let seen = halvings;
      try {
        const result = await write(() => {
          // Writes that were in flight together are refused together, and that counts once.
          if (seen === halvings) {
            limit = Math.max(1, limit / 2);
            halvings++;
          }
          seen = halvings;
        });
        limit = Math.min(most, limit + 0.25);
        return result;
      } finally {
        running--;
        admit();
      }
    },
  };
}
