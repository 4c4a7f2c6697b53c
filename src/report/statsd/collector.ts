import { execFile } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { isIP, isIPv6 } from 'node:net';
import { LOOKUP } from './lookup-script.js';

/** The payload that fits in one Ethernet frame. */
const MAX_DATAGRAM_BYTES = 1432;

/** `host`, `host:port` or `[::1]:port`. */
export function parseAddress(text: string): { host: string; port: number } | undefined {
  const [, bracketed, bare, digits = '8125'] = /^(?:\[(.+)\]|(\w[\w.-]*))(?::(\d+))?$/.exec(text.trim()) ?? [];
  const host = bracketed ?? bare;
  const port = Number(digits);
  return host && port > 0 && port < 65_536 ? { host, port } : undefined;
}

/** Resolves the host in a child process, because a DNS lookup cannot be cancelled and would keep Node from exiting. */
export function lookUp(host: string, signal: AbortSignal): Promise<string | undefined> {
  if (isIP(host)) return Promise.resolve(host);
  return new Promise((resolve) => {
    execFile(process.execPath, ['-e', LOOKUP, '--', host], { signal, killSignal: 'SIGKILL' }, (_error, address) =>
      resolve(isIP(address) ? address : undefined),
    );
  });
}

function datagrams(metrics: string[]): string[] {
  const packed: string[] = [];
  for (const metric of metrics) {
    const joined = `${packed.at(-1)}\n${metric}`;
    if (packed.length > 0 && Buffer.byteLength(joined) <= MAX_DATAGRAM_BYTES) packed[packed.length - 1] = joined;
    else packed.push(metric);
  }
  return packed;
}

/** Resolves when the metrics have been sent or sending has failed. UDP does not confirm delivery. */
export async function send(metrics: string[], address: string, port: number): Promise<void> {
  const socket = createSocket(isIPv6(address) ? 'udp6' : 'udp4');
  const broken = new Promise((resolve) => socket.on('error', resolve));
  const sends = datagrams(metrics).map((data) => new Promise((resolve) => socket.send(data, port, address, resolve)));
  await Promise.race([broken, Promise.all(sends)]);
  socket.close();
}
