import { unlessAborted } from '../../model/abort.js';
import type { AuthContext, Credential } from '../auth/credential.js';
import { createCredentials } from '../auth/credentials.js';
import { impersonationHeaders } from '../auth/impersonation.js';
import { invalid } from '../config/entry.js';
import { dial, secureContextFor } from './dial.js';
import { describeNetworkError } from './exchange.js';
import { createPool, type Send } from './pool.js';

/** Returns a function that sends a request once, authenticated as the context's user. */
export function createTransport(context: AuthContext): Send {
  const { timing } = context;
  const { server, user } = context.target;
  const credentials = createCredentials(context);
  const prefix = server.url.pathname.replace(/\/+$/, '');
  const common = { 'user-agent': 'davit', ...impersonationHeaders(user) };
  let pool: { cert: string | undefined; send: Send } | undefined;

  /** A connection keeps the client certificate of its handshake, so a new certificate needs a new pool. */
  function poolFor(credential: Credential): Send {
    if (pool && pool.cert === credential.cert) return pool.send;
    try {
      const tls = server.url.protocol === 'https:' ? secureContextFor(server, credential) : undefined;
      const send = createPool(server.url, () => dial(server, tls, timing.connectMs, context.closed), timing.pingMs);
      pool = { cert: credential.cert, send };
      return send;
    } catch (error) {
      throw invalid(user, `its client certificate and key cannot be used (${describeNetworkError(error)}).`);
    }
  }

  return async (request) => {
    const credential = await unlessAborted(credentials.current(), request.signal);
    const { token, basic } = credential;
    const authorization = token ? `Bearer ${token}` : basic && `Basic ${basic}`;
    const headers = { ...common, ...request.headers, ...(authorization && { authorization }) };
    const response = await poolFor(credential)({ ...request, path: prefix + request.path, headers });
    if (response.status === 401) credentials.refused(credential);
    return response;
  };
}
