/** How long the connection waits, in milliseconds. */
export const TIMING = {
  /** For TCP, a proxy and TLS together. */
  connectMs: 10_000,
  /** For a read to be answered. Each attempt that runs out doubles it. */
  readMs: 10_000,
  /** The server abandons a write after 34 s, so one that is unanswered by now can no longer land. */
  writeMs: 35_000,
  urgentMs: 4000,
  /** A watch or a log has nothing to compute before it answers. */
  streamMs: 5000,
  /** The length of one watch request. Its end is the sign of life that a quiet watch otherwise lacks. */
  watchMs: 10_000,
  pollMs: 1000,
  /** Between HTTP/2 pings. A connection that misses three is dead. */
  pingMs: 5000,
  /** For a server that has never answered. */
  firstContactMs: 2000,
  /** For one that has. */
  outageMs: 90_000,
};

export type Timing = typeof TIMING;
