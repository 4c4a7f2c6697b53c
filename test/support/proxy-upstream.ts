// The fault proxy's side of the real API server. It shares davit's kubeconfig loader, and none of its HTTP code.
import { connect } from 'node:http2';
import { createCredentials } from '../../src/kube/auth/credentials.js';
import { loadTarget } from '../../src/kube/config/target.js';
import { TIMING } from '../../src/kube/timing.js';
import { createMasker } from '../../src/model/masking.js';

const STREAMS = 90;
const NOT_FORWARDED = /^(:.*|host|connection|keep-alive|transfer-encoding|te|upgrade|authorization)$/;

export function endToEnd(headers) {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !NOT_FORWARDED.test(name)));
}

export async function loadUpstream({ kubeconfig, context }) {
  const { env } = process;
  const target = await loadTarget({ kubeconfig, context }, env);
  const closing = new AbortController();
  const credentials = createCredentials({
    target,
    env,
    masker: createMasker(),
    timing: TIMING,
    closed: closing.signal,
  });
  return { target, credentials, closing };
}

export async function connectUpstream(options) {
  const { target, credentials, closing } = await loadUpstream(options);
  const { url, ca, insecure, tlsName } = target.server;
  const sessions = new Set();

  function sessionFor({ cert, key }) {
    for (const held of sessions) {
      if (held.cert === cert && held.load < STREAMS && !held.session.closed && !held.session.destroyed) return held;
    }
    const options = { ca, cert, key, servername: tlsName, rejectUnauthorized: !insecure, maxSessionMemory: 1024 };
    const held = { cert, load: 0, session: connect(url.origin, options) };
    held.session.on('error', () => {}).on('close', () => sessions.delete(held));
    sessions.add(held);
    return held;
  }

  return {
    context: target.context,
    /** Sends a request with this token, or else as the test cluster's user. Returns its HTTP/2 stream. */
    async send({ method, url: path, headers, body }, clientToken) {
      const credential = clientToken ? { token: clientToken } : await credentials.current();
      closing.signal.throwIfAborted();
      const held = sessionFor(credential);
      const stream = held.session.request(
        {
          ...endToEnd(headers),
          ...(credential.token && { authorization: `Bearer ${credential.token}` }),
          ':method': method,
          ':path': url.pathname.replace(/\/$/, '') + path,
        },
        // By default Node sends a DELETE without its body, which holds the preconditions.
        { endStream: !body?.length },
      );
      // An idle session does not keep the process alive.
      held.load++;
      held.session.ref();
      stream.on('error', () => {}).on('close', () => --held.load === 0 && held.session.unref());
      if (!stream.writableEnded) stream.end(body);
      return stream;
    },
    close() {
      closing.abort();
      for (const { session } of sessions) session.destroy();
    },
  };
}
