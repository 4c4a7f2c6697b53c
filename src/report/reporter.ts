import type { DavitEvent } from '../model/events.js';

/** Turns events into output. */
export interface Reporter<Event = DavitEvent> {
  report(event: Event): void;
  /** Called after the result. Flushes pending output and restores the terminal. Never rejects. */
  close(): Promise<void>;
}

/** Gives each event to the reporters in order, up to the last one. */
export function combine<Event>(
  reporters: readonly (Reporter<Event> | undefined)[],
  isLast: (event: Event) => boolean,
): Reporter<Event> {
  let ended = false;
  return {
    report(event) {
      // After an interrupt, work that is still shutting down may emit more events.
      if (ended) return;
      ended = isLast(event);
      for (const reporter of reporters) reporter?.report(event);
    },
    async close() {
      ended = true;
      await Promise.allSettled(reporters.map((reporter) => reporter?.close()));
    },
  };
}
