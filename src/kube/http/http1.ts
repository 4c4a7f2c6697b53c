import { Agent, request as send } from 'node:http';
import type { Socket } from 'node:net';
import type { Connection, Wire } from './exchange.js';

/** Below the idle limits of common load balancers, which may drop a connection without a word. */
const IDLE_MS = 30_000;

export function http1Connection(socket: Socket, url: URL, onChange: () => void): Connection {
  // An agent for this one socket, since the pool above decides when to open another.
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
    start({ method, path, headers, body }): Wire {
      const request = send({ agent, method, path, headers: { ...headers, host: url.host } });
      let sent = false;
      let isComplete = () => false;
      request.on('socket', () => {
        sent = true;
      });
      // With a string, Node would encode the headers as UTF-8 along with it.
      request.end(body && Buffer.from(body));
      return {
        answer: new Promise((resolve, reject) => {
          request.on('error', reject).on('response', (response) => {
            isComplete = () => response.complete;
            resolve({ status: response.statusCode ?? 0, headers: response.headers, body: response });
          });
        }),
        cancel: () => request.destroy(),
        wasSent: () => sent,
        wasCut: () => !isComplete(),
      };
    },
  };
}
