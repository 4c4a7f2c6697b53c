import FakeTimers from '@sinonjs/fake-timers';

const START = Date.UTC(2030, 0, 1);
const TIME_LIMIT_MS = 6 * 3_600_000;
const MOST_TIMERS_AT_ONE_INSTANT = 100_000;
const realSetImmediate = setImmediate;

/** Replaces the global timers with ones that fire as soon as nothing else is left to do. */
export function installClock() {
  const fake = FakeTimers.install({
    now: START,
    toFake: [
      'setTimeout',
      'clearTimeout',
      'setInterval',
      'clearInterval',
      'setImmediate',
      'clearImmediate',
      'Date',
      'performance',
    ],
  });
  const handles = new Map<number, NodeJS.Timeout>();
  for (const name of ['setTimeout', 'setInterval']) {
    // The fake clock keeps no record of `unref`, which only the handle knows of.
    const set = globalThis[name];
    globalThis[name] = (...args) => {
      const handle = set(...args);
      handles.set(Number(handle), handle);
      return handle;
    };
  }
  const conditions = new Set<() => void>();
  const now = () => fake.now - START;

  return {
    now,
    uninstall: () => fake.uninstall(),
    sleep: (ms: number) => new Promise<void>((resolve) => void setTimeout(resolve, ms)),
    /** The timers that would keep a process alive. */
    pendingTimers: () => [...(fake.timers?.values() ?? [])].filter(({ id }) => handles.get(id)?.hasRef()),

    /** Resolves with the condition's first truthy value. It is checked after every timer. */
    until<T>(condition: () => T, timeoutMs = 1_800_000): Promise<NonNullable<T>> {
      return new Promise((resolve, reject) => {
        const end = (settle, value) => {
          conditions.delete(check);
          clearTimeout(timer);
          settle(value);
        };
        const check = () => {
          try {
            const value = condition();
            if (value) end(resolve, value);
          } catch (error) {
            end(reject, error);
          }
        };
        const timer = setTimeout(() => end(reject, new Error(`Timed out waiting until ${condition}`)), timeoutMs);
        conditions.add(check);
        check();
      });
    },

    /** Fires one timer after another until the work has settled. */
    drive<T>(work: Promise<T>): Promise<T> {
      return new Promise((resolve, reject) => {
        let settled = false;
        let atThisInstant = 0;
        work.then(resolve, reject).finally(() => {
          settled = true;
        });
        // A real macrotask between timers drains the promise jobs, and lets Node.js report unhandled rejections.
        const step = () => {
          if (settled) return;
          try {
            const waiting = conditions.size;
            for (const check of [...conditions]) check();
            if (conditions.size === waiting) fire();
            realSetImmediate(step);
          } catch (error) {
            reject(error);
          }
        };
        const fire = () => {
          const before = fake.now;
          if (fake.countTimers() === 0)
            throw new Error('The simulation is stuck: it has not ended, and no timer is set.');
          atThisInstant = fake.next() === before ? atThisInstant + 1 : 0;
          if (atThisInstant > MOST_TIMERS_AT_ONE_INSTANT) throw new Error('Timers keep firing, and no time passes.');
          if (now() > TIME_LIMIT_MS) throw new Error('The simulation has not ended after six hours of fake time.');
        };
        realSetImmediate(step);
      });
    },
  };
}

export type Clock = ReturnType<typeof installClock>;
