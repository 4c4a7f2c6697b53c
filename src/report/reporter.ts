import type { DavitEvent } from '../model/events.js';

/** Shows events somewhere. */
export interface Reporter {
  report(event: DavitEvent): void;
  /** Called after the result: flushes what is pending and restores the terminal. Never rejects. */
  close(): Promise<void>;
}
