import type { Socket } from 'node:net';
import { TLSSocket } from 'node:tls';
import { onAbort } from '../abort.js';
import { type Connection, exchange, type HttpRequest, type HttpResponse } from './exchange.js';
import { http1Connection } from './http1.js';
import { http2Connection } from './http2.js';

export type Send = (request: HttpRequest) => Promise<HttpResponse>;

interface Waiter {
  start(connection: Connection): void;
  fail(error: unknown): void;
}

const MOST_CONNECTIONS = { http1: 64, http2: 3 };
/** A handshake that takes this long marks a distant server. */
const DISTANT_MS = 60;

/** Spreads requests over connections, and opens more while requests wait for room. */
export function createPool(url: URL, dial: () => Promise<Socket>, pingMs: number): Send {
  /** Each connection, with the number of requests on it. */
  const loads = new Map<Connection, number>();
  const queue: Waiter[] = [];
  let dialing = 0;
  let priorityRequests = 0;
  let most = MOST_CONNECTIONS.http2;

  function dispatch(): void {
    let capacity = 0;
    for (const connection of loads.keys()) {
      while ((loads.get(connection) ?? 0) < connection.capacity() && queue.length > 0) queue.shift()?.start(connection);
      if (connection.capacity() === 0) loads.delete(connection);
      else capacity = connection.capacity();
    }
    // Until one connection stands, neither the protocol nor whether the server is there is known.
    const wanted = capacity ? Math.ceil(queue.length / capacity) : Math.min(queue.length, 1);
    const allowed = most + (capacity && Math.floor(priorityRequests / capacity));
    while (dialing < wanted && loads.size + dialing < allowed) void open();
  }

  async function open(): Promise<void> {
    const began = performance.now();
    const isFirst = loads.size === 0 && dialing === 0;
    dialing++;
    try {
      const socket = await dial();
      const isHttp2 = socket instanceof TLSSocket && socket.alpnProtocol === 'h2';
      most = isHttp2 ? MOST_CONNECTIONS.http2 : MOST_CONNECTIONS.http1;
      loads.set(isHttp2 ? http2Connection(socket, url, pingMs, dispatch) : http1Connection(socket, url, dispatch), 0);
      // A server takes 100 streams a connection. With spares at hand, a burst of lists costs one round trip, not three.
      if (isFirst && isHttp2 && performance.now() - began > DISTANT_MS) for (let i = 1; i < most; i++) void open();
    } catch (error) {
      for (const waiter of queue.splice(0)) waiter.fail(error);
    }
    dialing--;
    dispatch();
  }

  function count(connection: Connection, change: number): void {
    const load = loads.get(connection);
    if (load !== undefined) loads.set(connection, load + change);
  }

  return (request) =>
    new Promise((resolve, reject) => {
      request.signal.throwIfAborted();
      const weight = Number(request.priority);
      const waiter: Waiter = {
        start(connection) {
          forget();
          count(connection, 1);
          const onEnd = () => {
            count(connection, -1);
            priorityRequests -= weight;
            queueMicrotask(dispatch);
          };
          exchange(connection, request, onEnd).then(resolve, reject);
        },
        fail(error) {
          forget();
          priorityRequests -= weight;
          reject(error);
        },
      };
      const forget = onAbort(request.signal, () => {
        queue.splice(queue.indexOf(waiter), 1);
        waiter.fail(request.signal.reason);
      });
      priorityRequests += weight;
      if (request.priority) queue.unshift(waiter);
      else queue.push(waiter);
      dispatch();
    });
}
