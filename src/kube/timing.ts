/** The connection's timeouts and intervals, in milliseconds. */
export const TIMING = {
  /** For TCP, a proxy and TLS together. */
  connectMs: 10_000,
  /** For the response to a read. It doubles after each attempt that times out. */
  readMs: 10_000,
  /** The server abandons a write after 34 s, so a write with no response by now can no longer take effect. */
  writeMs: 35_000,
  urgentMs: 4000,
  /** For the response headers of a watch or a log, which the server sends immediately. */
  streamMs: 5000,
  /** The duration of one watch request. Its end shows that a watch with no events is still alive. */
  watchMs: 10_000,
  pollMs: 1000,
  /** Between HTTP/2 pings. A connection that misses three is dead. */
  pingMs: 5000,
  /** How long to retry a server that has never responded. */
  firstContactMs: 2000,
  /** How long to retry a server that has responded before. */
  outageMs: 90_000,
};

export type Timing = typeof TIMING;
