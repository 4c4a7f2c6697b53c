// The random faults of the soak.
import type { Action, ProxiedRequest } from '../test/support/proxy-server.js';

export type Random = () => number;

/** The share of requests that meet a fault. */
const FAULT_RATE = 0.1;

/** A linear congruential generator. Only its high bits are used, and they are uniform enough. */
export function seeded(seed: number): Random {
  let state = seed;
  const next = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
  // Nearby seeds would otherwise start with similar numbers.
  state = Math.imul(next() * 2 ** 32, state >>> 16);
  return next;
}

export function pick<T>(random: Random, weighted: [weight: number, choice: T][]): T {
  let left = random() * weighted.reduce((sum, [weight]) => sum + weight, 0);
  for (const [weight, choice] of weighted) {
    left -= weight;
    if (left < 0) return choice;
  }
  throw new Error('there is nothing to pick from');
}

export function pickFault(random: Random, { write, stream, query }: ProxiedRequest): Action | undefined {
  // Writes and streams are rarer than reads, but faults do more harm there.
  if (random() >= FAULT_RATE * (write || stream ? 2.5 : 1)) return undefined;
  const bytes = Math.floor(random() * 2000);
  return pick<Action>(random, [
    [10, { status: 429 }],
    [2, { status: 429, retryAfter: 1 }],
    [10, { status: 500 }],
    [10, { status: 503 }],
    [10, { reset: true }],
    [5, { refuse: true }],
    [10, { delayMs: random() * 1000 }],
    [10, { cutAfter: bytes }],
    [write ? 20 : 5, { lose: true }],
    [write ? 10 : 0, { lose: 504 }],
    [query.watch ? 15 : 0, { expire: true }],
    [stream ? 5 : 0, { stallAfter: bytes }],
    [0.5, { silent: true }],
  ]);
}

/** A signal or an outage that hits the deploy once, at one of its writes. */
export function pickDisruption(random: Random) {
  const what = pick(random, [
    [68, 'none'],
    [8, 'disconnect'],
    [5, 'goAway'],
    [6, 'away'],
    [2, 'freeze'],
    [6, 'SIGTERM'],
    [5, 'SIGKILL'],
  ] as const);
  return { what, atWrite: 1 + Math.floor(random() * 8), awayMs: 1000 + random() * 9000 };
}
