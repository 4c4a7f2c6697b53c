import type { Socket } from 'node:net';
import { TLSSocket } from 'node:tls';
import { onAbort } from '../../model/abort.js';
import { type Connection, exchange, type HttpRequest, type HttpResponse } from './exchange.js';
import { http1Connection } from './http1.js';
import { http2Connection } from './http2.js';

export type Send = (request: HttpRequest) => Promise<HttpResponse>;

interface Waiter {
  start(connection: Connection): void;
  fail(error: unknown): void;
}

/** Ordinary requests in flight are limited to the capacity of this many connections. */
const CONNECTIONS = { http1: 64, http2: 3 };
/** The minimum that HTTP/2 recommends, which is also the API server's limit. */
const DEFAULT_STREAMS = 100;
/** A handshake that takes this long indicates high latency. */
const SLOW_HANDSHAKE_MS = 50;

/** Spreads requests over connections, and opens more connections while requests are queued. */
export function createPool(url: URL, dial: () => Promise<Socket>, pingMs: number): Send {
  /** Each connection, with the number of requests on it. */
  const loads = new Map<Connection, number>();
  const priority = { waiting: new Set<Waiter>(), running: 0 };
  const ordinary = { waiting: new Set<Waiter>(), running: 0 };
  let dialing = 0;
  let connections = CONNECTIONS.http2;
  let capacity = DEFAULT_STREAMS;
  const ordinaryRoom = () => Math.max(0, connections * capacity - ordinary.running);

  function dispatch(): void {
    for (const connection of loads.keys()) {
      while ((loads.get(connection) ?? 0) < connection.capacity()) {
        const [next] = priority.waiting.size > 0 || ordinaryRoom() === 0 ? priority.waiting : ordinary.waiting;
        if (!next) break;
        next.start(connection);
      }
      if (connection.capacity() === 0) loads.delete(connection);
      else capacity = connection.capacity();
    }
    const demand = priority.waiting.size + Math.min(ordinary.waiting.size, ordinaryRoom());
    // Until one connection is up, we know neither the protocol nor whether the server is reachable.
    const wanted = loads.size > 0 ? Math.ceil(demand / capacity) : Math.min(demand, 1);
    while (dialing < wanted) void open();
  }

  async function open(): Promise<void> {
    const spares = loads.size === 0 && dialing === 0 ? setTimeout(openSpares, SLOW_HANDSHAKE_MS) : undefined;
    dialing++;
    try {
      const socket = await dial();
      if (socket instanceof TLSSocket && socket.alpnProtocol === 'h2') {
        connections = CONNECTIONS.http2;
        loads.set(http2Connection(socket, url, { streams: capacity, pingMs }, dispatch), 0);
      } else {
        connections = CONNECTIONS.http1;
        loads.set(http1Connection(socket, url, dispatch), 0);
      }
    } catch (error) {
      for (const waiter of [...priority.waiting, ...ordinary.waiting]) waiter.fail(error);
    }
    clearTimeout(spares);
    dialing--;
    dispatch();
  }

  /**
   * Spare connections are ready when discovery finishes, so a burst of 300 lists takes one round trip instead of three.
   */
  function openSpares(): void {
    while (dialing < CONNECTIONS.http2) void open();
  }

  return (request) =>
    new Promise((resolve, reject) => {
      const lane = request.priority ? priority : ordinary;
      const count = (connection: Connection, change: number) => {
        lane.running += change;
        const load = loads.get(connection);
        if (load !== undefined) loads.set(connection, load + change);
      };
      const leaveQueue = () => {
        forget();
        lane.waiting.delete(waiter);
      };
      const waiter: Waiter = {
        start(connection) {
          leaveQueue();
          count(connection, 1);
          exchange(connection, request, () => {
            count(connection, -1);
            queueMicrotask(dispatch);
          }).then(resolve, reject);
        },
        fail(error) {
          leaveQueue();
          reject(error);
        },
      };
      request.signal.throwIfAborted();
      const forget = onAbort(request.signal, () => waiter.fail(request.signal.reason));
      lane.waiting.add(waiter);
      dispatch();
    });
}
