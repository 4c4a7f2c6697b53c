import type { DavitEvent } from '../model/events.js';

/** Turns events into output. */
export interface Reporter<Event = DavitEvent> {
  report(event: Event): void;
  /** Called after the result. Flushes pending output and restores the terminal. Never rejects. */
  close(): Promise<void>;
}
