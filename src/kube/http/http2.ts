import { connect, constants } from 'node:http2';
import type { Socket } from 'node:net';
import type { Connection, InFlightRequest } from './exchange.js';

// The default windows of 64 kB would cost a round trip for each 64 kB of a list.
const STREAM_WINDOW = 2 ** 24;
const CONNECTION_WINDOW = 2 ** 28;
const MISSED_PINGS = 3;

interface Settings {
  /** The stream limit to assume until the server's SETTINGS arrive. Waiting for them would cost a round trip. */
  streams: number;
  pingMs: number;
}

export function http2Connection(
  socket: Socket,
  url: URL,
  { streams, pingMs }: Settings,
  onChange: () => void,
): Connection {
  const session = connect(url.origin, {
    createConnection: () => socket,
    settings: { enablePush: false, initialWindowSize: STREAM_WINDOW },
    // In megabytes. Node fails streams above this limit, and the default is too low for a few large writes.
    maxSessionMemory: 1024,
  });
  let lastAccepted = Number.POSITIVE_INFINITY;
  let missed = 0;
  const alive = () => {
    missed = 0;
  };

  const pings = setInterval(() => {
    if (missed++ >= MISSED_PINGS) session.destroy(new Error('the server stopped responding to pings'));
    else if (!session.destroyed) session.ping((error) => error || alive());
  }, pingMs).unref();

  session
    .on('connect', () => session.destroyed || session.setLocalWindowSize(CONNECTION_WINDOW))
    .on('remoteSettings', ({ maxConcurrentStreams = streams }) => {
      streams = Math.max(1, maxConcurrentStreams);
      onChange();
    })
    .on('goaway', (_code, lastStream) => {
      lastAccepted = lastStream;
    })
    // Each of its streams reports the error too.
    .on('error', () => {})
    .on('close', () => {
      clearInterval(pings);
      socket.destroy();
      onChange();
    });

  return {
    capacity: () => (session.closed || session.destroyed ? 0 : streams),
    retire: () => session.close(),
    start({ method, path, headers, body }): InFlightRequest {
      const stream = session.request({ ...headers, ':method': method, ':path': path }, { endStream: !body });
      if (body) stream.end(body);
      let cancelled = false;
      return {
        response: new Promise((resolve, reject) => {
          stream
            .on('response', (head) => {
              alive();
              resolve({ status: head[':status'] ?? 0, headers: head, body: stream });
            })
            .on('error', reject)
            .on('close', () => reject(new Error('the connection was closed unexpectedly')));
        }),
        cancel() {
          if (stream.destroyed) return;
          cancelled = true;
          stream.close(constants.NGHTTP2_CANCEL);
          stream.destroy();
        },
        wasSent: () => stream.rstCode !== constants.NGHTTP2_REFUSED_STREAM && (stream.id ?? 0) <= lastAccepted,
        wasTruncated: () => cancelled || Boolean(stream.rstCode),
      };
    },
  };
}
