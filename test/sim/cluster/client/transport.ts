// The way between one client and the API server: latency, signals and interception.
import { DavitError } from '../../../../src/model/errors.js';

export function createTransport({ scheduler, random }, intercept) {
  /** The calls under way, each with its signal and the way to end it. */
  const pending = new Set();
  const watched = new WeakSet();
  let closed;

  /**
   * A promise that the signal or `close` rejects.
   * `begin(resolve, reject, isOver)` may return a function that cleans up.
   */
  function operation(signal, begin) {
    return new Promise((resolve, reject) => {
      if (closed || signal?.aborted) return reject(signal?.aborted ? signal.reason : closed);
      const settle = (how) => (value) => {
        if (!pending.delete(call)) return;
        call.cleanUp?.();
        how(value);
      };
      const call = { signal, reject: settle(reject), cleanUp: undefined };
      pending.add(call);
      // One listener for each signal, since past ten Node prints a warning.
      if (signal && !watched.has(signal)) {
        watched.add(signal);
        const rejectAll = () => {
          for (const other of pending) if (other.signal === signal) other.reject(signal.reason);
        };
        // Node keeps a signal of AbortSignal.any alive for as long as it has a listener.
        signal.addEventListener('abort', rejectAll, { once: true });
      }
      call.cleanUp = begin(settle(resolve), call.reject, () => !pending.has(call));
      if (!pending.has(call)) call.cleanUp?.();
    });
  }

  /** A request that is on its way takes effect even if its sender has given up or died. */
  function send(work, resolve, reject) {
    scheduler.after(scheduler.lag(10, 60), () => {
      let answer;
      try {
        const result = work();
        answer = () => resolve(result);
      } catch (error) {
        answer = () => reject(error);
      }
      // A late answer lets a watch tell of a write before the writer knows of it.
      if (random() < 0.1) scheduler.after(40 * random(), answer);
      else answer();
    });
  }

  function attempt(signal, work, guard) {
    return operation(signal, (resolve, reject, isOver) => {
      if (!guard) send(work, resolve, reject);
      else guard().then(() => isOver() || send(work, resolve, reject), reject);
    });
  }

  return {
    operation,
    /** Each `perform` is one attempt, so an interceptor's delay comes before the guard, as a wait in the queue does. */
    request(call, signal, work, guard) {
      if (!intercept) return attempt(signal, work, guard);
      return operation(signal, (resolve, reject) => {
        (async () => intercept(call, () => attempt(signal, work, guard)))().then(resolve, reject);
      });
    },
    close() {
      closed ??= new DavitError('The connection to the cluster has been closed.');
      for (const call of pending) call.reject(closed);
    },
    isClosedBy: (error) => error === closed,
  };
}
