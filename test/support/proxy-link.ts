// The network between a client and the fault proxy: what can go wrong below HTTP.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/** Relays a loopback port of its own to `port`, with `latencyMs` on every round trip, the handshakes included. */
export async function startLink(port, latencyMs) {
  const pairs = new Set();
  const later = (action, ms = latencyMs / 2) => (ms ? setTimeout(action, ms) : action());
  let absences = 0;
  let connections = 0;

  const server = createServer({ noDelay: true, pauseOnConnect: true }, (client) => {
    client.on('error', () => {});
    if (absences > 0) return void client.resetAndDestroy();
    connections++;
    const inner = connect({ port, host: '127.0.0.1', noDelay: true }).on('error', () => {});
    const pair = { client, inner, frozen: false };
    pairs.add(pair);
    client.on('close', () => pairs.delete(pair));
    for (const [from, to] of [
      [client, inner],
      [inner, client],
    ]) {
      from.on('data', (chunk) => later(() => pair.frozen || to.write(chunk)));
      from.on('close', () => later(() => pair.frozen || to.end()));
    }
    // Loopback has already answered TCP's own handshake, so that round trip is added here.
    later(() => client.resume(), latencyMs);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  function disconnect() {
    for (const { client, inner } of pairs) {
      client.destroy();
      inner.destroy();
    }
  }

  return {
    port: server.address().port,
    /** How many connections it has accepted. */
    connections: () => connections,
    /** Breaks every open connection. */
    disconnect,
    /** Open connections carry nothing more and never close, as behind a NAT that forgot them. New ones work. */
    freeze() {
      for (const pair of pairs) pair.frozen = true;
    },
    /** Breaks every connection, and each new one until `wait` (milliseconds, or a promise) is over. */
    async away(wait) {
      absences++;
      disconnect();
      try {
        await (typeof wait === 'number' ? new Promise((resolve) => setTimeout(resolve, wait)) : wait);
      } finally {
        absences--;
      }
    },
    close() {
      server.close();
      disconnect();
    },
  };
}
