import { setMaxListeners } from 'node:events';
import { onAbort } from '../model/abort.js';

/** Limits work that is done after a run has stopped. The process exits 1.8 s after an interrupt, whatever is left. */
export async function withDeadline<T>(
  interrupt: AbortSignal | undefined,
  { ms, afterInterruptMs }: { ms: number; afterInterruptMs: number },
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const deadline = new AbortController();
  setMaxListeners(0, deadline.signal);
  const giveUp = () => deadline.abort(new Error('the API server did not answer in time'));
  const timers = [setTimeout(giveUp, ms)];
  const stopListening = interrupt && onAbort(interrupt, () => timers.push(setTimeout(giveUp, afterInterruptMs)));
  try {
    return await work(deadline.signal);
  } finally {
    stopListening?.();
    for (const timer of timers) clearTimeout(timer);
    giveUp();
  }
}
