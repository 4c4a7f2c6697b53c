import { createSocket } from 'node:dgram';
import { afterTest } from './cleanup.js';

/** A StatsD collector on loopback, until the test ends. */
export async function statsdCollector() {
  const datagrams = [];
  const socket = createSocket('udp4', (datagram) => datagrams.push(datagram));
  await new Promise((resolve) => socket.bind(0, '127.0.0.1', resolve));
  let closing;
  const close = () => (closing ??= new Promise((resolve) => socket.close(resolve)));
  afterTest(close);
  const metrics = () => datagrams.flatMap((datagram) => String(datagram).split('\n'));
  return { port: socket.address().port, datagrams, metrics, close };
}
