import { unlessAborted } from '../../model/abort.js';
import type { AuthContext, Credential } from '../auth/credential.js';
import { createCredentials } from '../auth/credentials.js';
import { impersonationHeaders } from '../auth/impersonation.js';
import { invalid } from '../config/entry.js';
import { chooseProxy } from '../config/proxy.js';
import { dial, secureContextFor } from './dial.js';
import { describeNetworkError } from './exchange.js';
import { createPool, type Send } from './pool.js';
import { followRedirects } from './redirect.js';

/** Returns a function that sends a request once, authenticated as the context's user, and follows its redirects. */
export function createTransport(context: AuthContext): Send {
  const { timing } = context;
  const { server, cluster, user } = context.target;
  const credentials = createCredentials(context);
  const prefix = server.url.pathname.replace(/\/+$/, '');
  const common = { 'user-agent': 'davit', ...impersonationHeaders(user) };
  /** By origin. */
  const pools = new Map<string, { cert: string | undefined; send: Send }>();

  /** A connection keeps the client certificate of its handshake, so a new certificate needs a new pool. */
  function poolFor(url: URL, credential: Credential): Send {
    const pool = pools.get(url.origin);
    if (pool && pool.cert === credential.cert) return pool.send;
    // As in kubectl, a redirect's host has to pass the cluster's TLS settings, and then gets the same credentials.
    const host = { ...server, url, proxy: chooseProxy(url, cluster, context.env) };
    try {
      const tls = url.protocol === 'https:' ? secureContextFor(host, credential) : undefined;
      const send = createPool(url, () => dial(host, tls, timing.connectMs, context.closed), timing.pingMs);
      pools.set(url.origin, { cert: credential.cert, send });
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
    const firstPath = prefix + request.path;
    const response = await followRedirects(new URL(server.url.origin + firstPath), (location) => {
      const path = location ? location.pathname + location.search : firstPath;
      return poolFor(location ?? server.url, credential)({ ...request, path, headers });
    });
    if (response.status === 401) credentials.refused(credential);
    return response;
  };
}
