import { DavitError, messageOf } from '../../model/errors.js';
import { digString, type Json, type JsonObject } from '../../model/json.js';
import { invalid, readPem, textOf } from '../config/entry.js';
import { chooseProxy } from '../config/proxy.js';
import { readText } from '../http/body.js';
import { dial, secureContextFor } from '../http/dial.js';
import { createPool } from '../http/pool.js';
import type { AuthContext } from './credential.js';

interface Tokens {
  id_token: string;
  refresh_token: string;
  expires_at: number;
}

/** Replaces client-node's token refresh, which ignores the client secret, the issuer's CA and proxies. */
export function oidcRefresher(context: AuthContext, config: JsonObject): { refresh(token: string): Promise<Tokens> } {
  const { target, env, masker, timing, closed } = context;
  const entry = { ...target.user, fields: config };

  async function request(address: string, form?: Record<string, string>, basic?: string): Promise<Json> {
    const url = new URL(address);
    if (url.protocol !== 'https:') throw new Error('its issuer must be an https:// URL');
    const ca = readPem(entry, 'idp-certificate-authority');
    const server = { url, ca, insecure: false, compress: false, proxy: chooseProxy(url, entry, env) };
    const done = new AbortController();
    const signal = AbortSignal.any([closed, done.signal]);
    const send = createPool(
      url,
      () => dial(server, secureContextFor(server, {}), timing.connectMs, signal),
      timing.pingMs,
    );
    const body = form && String(new URLSearchParams(form));
    const headers = {
      ...(body && { 'content-type': 'application/x-www-form-urlencoded', 'content-length': body.length }),
      ...(basic && { authorization: `Basic ${basic}` }),
    };
    try {
      const limits = { signal, answerMs: timing.writeMs, silenceMs: timing.readMs, priority: false };
      const response = await send({
        method: body ? 'POST' : 'GET',
        path: url.pathname + url.search,
        headers,
        body,
        ...limits,
      });
      const answer = parseQuietly(await readText(response));
      if (response.status === 200) return answer;
      throw new Error(`its issuer responded with ${response.status} ${digString(answer, 'error') ?? ''}`.trim());
    } finally {
      done.abort();
    }
  }

  async function refresh(token: string): Promise<Tokens> {
    const issuer = textOf(config, 'idp-issuer-url')?.replace(/\/$/, '');
    const endpoint = digString(await request(`${issuer}/.well-known/openid-configuration`), 'token_endpoint') ?? '';
    const [id = '', secret] = [textOf(config, 'client-id'), textOf(config, 'client-secret')];
    const grant = { grant_type: 'refresh_token', refresh_token: token };
    const inBody = () => request(endpoint, { ...grant, client_id: id, ...(secret && { client_secret: secret }) });
    const basic = secret && Buffer.from([id, secret].map(encodeURIComponent).join(':')).toString('base64');
    // Some issuers want the client secret in a header and others in the body. kubectl also tries both.
    const answer = await (basic ? request(endpoint, grant, basic).catch(inBody) : inBody());
    const next = digString(answer, 'refresh_token') ?? token;
    masker.addValue(next);
    return { id_token: digString(answer, 'id_token') ?? '', refresh_token: next, expires_at: 0 };
  }

  return {
    refresh: (token) =>
      refresh(token).catch((error) => {
        if (error instanceof DavitError) throw error;
        throw invalid(entry, `its OIDC token cannot be refreshed: ${masker.maskText(messageOf(error))}. Log in again.`);
      }),
  };
}

/** The parser's error is dropped because it would quote the text, including tokens. */
function parseQuietly(text: string): Json {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}
