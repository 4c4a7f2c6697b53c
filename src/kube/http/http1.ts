import { Agent, request as send } from 'node:http';
import type { Socket } from 'node:net';
import type { Connection, InFlightRequest } from './exchange.js';

/** Shorter than the idle timeouts of common load balancers, which may drop a connection silently. */
const IDLE_MS = 30_000;

export function http1Connection(socket: Socket, url: URL, onChange: () => void): Connection {
  // Each socket gets its own agent, because the pool decides when to open another.
  const agent = new Agent({ keepAlive: true, maxSockets: 1, timeout: IDLE_MS });
  agent.createConnection = (_options, callback) => {
    if (socket.writable) return socket;
    callback?.(new Error('the server closed the connection'), socket);
    return undefined;
  };
  socket.on('close', onChange);

  return {
    capacity: () => (socket.writable ? 1 : 0),
    retire: () => socket.destroy(),
    start({ method, path, headers, body }): InFlightRequest {
      const request = send({ agent, method, path, headers: { ...headers, host: url.host } });
      let sent = false;
      let isComplete = () => false;
      request.on('socket', () => {
        sent = true;
      });
      // If the body were a string, Node would encode the headers as UTF-8 along with it.
      request.end(body && Buffer.from(body));
      return {
        response: new Promise((resolve, reject) => {
          request.on('error', reject).on('response', (response) => {
            isComplete = () => response.complete;
            resolve({ status: response.statusCode ?? 0, headers: response.headers, body: response });
          });
        }),
        cancel: () => request.destroy(),
        wasSent: () => sent,
        wasTruncated: () => !isComplete(),
      };
    },
  };
}
