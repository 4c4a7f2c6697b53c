import { request } from 'node:http';
import type { Socket } from 'node:net';
import { endpointOf, proxyLogin } from '../config/proxy.js';

/** Asks the proxy at the other end of the socket for a tunnel to the server. */
export function tunnel(socket: Socket, proxy: URL, server: URL): Promise<void> {
  return proxy.protocol.startsWith('socks') ? socksTunnel(socket, proxy, server) : httpTunnel(socket, proxy, server);
}

function httpTunnel(socket: Socket, proxy: URL, server: URL): Promise<void> {
  const authority = `${server.hostname}:${endpointOf(server).port}`;
  const login = proxyLogin(proxy);
  const basic = login && Buffer.from(`${login.username}:${login.password}`).toString('base64');
  const headers = {
    host: authority,
    connection: 'keep-alive',
    ...(basic && { 'proxy-authorization': `Basic ${basic}` }),
  };
  return new Promise((resolve, reject) => {
    request({ createConnection: () => socket, method: 'CONNECT', path: authority, headers })
      .on('connect', ({ statusCode, statusMessage }) => {
        if (statusCode === 200) resolve();
        else reject(new Error(`the proxy responded with ${statusCode} ${statusMessage}`));
      })
      .on('error', reject)
      .end();
  });
}

async function socksTunnel(socket: Socket, proxy: URL, server: URL): Promise<void> {
  const { SocksClient } = await import('socks');
  const login = proxyLogin(proxy);
  try {
    await SocksClient.createConnection({
      command: 'connect',
      existing_socket: socket,
      proxy: { type: 5, ...endpointOf(proxy), userId: login?.username, password: login?.password },
      destination: endpointOf(server),
    });
  } catch (error) {
    // The library's error includes its options, and therefore the password.
    throw new Error(error instanceof Error ? error.message : 'the proxy refused the connection');
  }
}
