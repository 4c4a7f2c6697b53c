// A loopback TLS proxy in front of the real API server, which records requests and injects faults. It needs no mocha.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { STATUS_CODES } from 'node:http';
import { constants, createSecureServer } from 'node:http2';
import { createServer } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { selfSigned } from './certificate.js';
import { kubeconfigText } from './kubeconfig.js';
import { startLink } from './proxy-link.js';
import { connectUpstream, endToEnd } from './proxy-upstream.js';

export interface ProxiedRequest {
  method: string;
  /** Without the prefix and the query. */
  path: string;
  query: Record<string, string>;
  headers: Record<string, string | string[] | undefined>;
  body: Buffer;
  httpVersion: string;
  dryRun: boolean;
  /** Whether it would change the cluster. Reads, dry runs and access reviews do not. */
  write: boolean;
  /** A watch, or a log that is followed. */
  stream: boolean;
  /** The real server's status code, if the request was forwarded. */
  status?: number;
  /** Whether the response is still open. */
  open: boolean;
  /** `cut` resets the response. `end` closes it cleanly, as if it were complete. */
  cut(): void;
  end(): void;
  /** Ends a watch with the event that says its version is too old. */
  expire(): void;
}

/** What to do with a request. With no action, the request is forwarded. */
export interface Action {
  delayMs?: number;
  /** Responds instead of the server with a Status, or with `body` if there is one. */
  status?: number;
  message?: string;
  retryAfter?: number;
  location?: string;
  body?: string;
  /** These do not reach the server either. `refuse` is HTTP/2's promise that the request was not processed. */
  reset?: boolean;
  refuse?: boolean;
  silent?: boolean;
  expire?: boolean;
  /** Replaces request headers. */
  headers?: Record<string, string>;
  /** Runs once the server has responded, before the client receives the response. */
  after?(request: ProxiedRequest): unknown;
  /** Forwards the request, and then resets it (true), never responds, or responds with this status. */
  lose?: boolean | 'silent' | number;
  /** Forwards this many bytes of the response, and then resets it, ends it cleanly, or stalls. */
  cutAfter?: number;
  endAfter?: number;
  stallAfter?: number;
}

export type Decide = (request: ProxiedRequest) => Action | undefined | Promise<Action | undefined>;

export interface ProxyOptions {
  /** Of the real cluster. KUBECONFIG and TEST_CONTEXT if left out. */
  kubeconfig?: string;
  context?: string;
  /** The bearer token in the proxy's kubeconfig. Without one, requests go on as the test cluster's user. */
  token?: string;
  decide?: Decide;
  http1?: boolean;
  maxStreams?: number;
  /** A path to serve under, such as `/k8s/clusters/one`. */
  prefix?: string;
  latencyMs?: number;
}

/** Its kubeconfig has the real cluster's context name, so `{ env: proxy.env }` is all that a run of davit needs. */
export async function startProxy(options: ProxyOptions = {}) {
  const { kubeconfig, context = process.env.TEST_CONTEXT, prefix = '', latencyMs = 0, maxStreams = 100 } = options;
  const dir = await mkdtemp(join(tmpdir(), 'davit-proxy-'));
  const [{ cert, key }, upstream] = await Promise.all([
    selfSigned(dir, 'proxy'),
    connectUpstream({ kubeconfig, context }),
  ]);
  // kubectl asks for a user name if its kubeconfig has no credential at all.
  const placeholder = randomBytes(16).toString('hex');
  const sessions = new Set();
  const sockets = new Set();

  async function handle(incoming, response) {
    if (!incoming.url.startsWith(`${prefix}/`)) return answer(response, { status: 404, body: 'no such path' });
    const url = incoming.url.slice(prefix.length);
    const request = await describe(incoming, response, url);
    proxy.requests.push(request);
    const action = (await proxy.decide?.(request)) ?? {};
    if (action.delayMs) await setTimeout(action.delayMs);

    if (action.silent) return;
    if (action.status) return answer(response, action);
    if (action.expire) return request.expire();
    if (action.refuse && response.stream) return response.stream.close(constants.NGHTTP2_REFUSED_STREAM);
    if (action.reset || action.refuse) return request.cut();

    const token = /^Bearer (.+)/.exec(incoming.headers.authorization ?? '')?.[1];
    const headers = { ...request.headers, ...action.headers };
    const stream = await upstream.send({ ...request, url, headers }, token === placeholder ? undefined : token);
    const [head] = await Promise.race([once(stream, 'response'), once(stream, 'close')]);
    request.status = head[':status'];
    await action.after?.(request);
    if (!action.lose && request.open) return relay(stream, head, request, response, action);
    stream.destroy();
    if (action.lose === true) request.cut();
    if (typeof action.lose === 'number') answer(response, { status: action.lose });
  }

  const listener = (incoming, response) => handle(incoming, response).catch(() => cut(response));
  const http2 = { allowHTTP1: true, maxSessionMemory: 1024, settings: { maxConcurrentStreams: maxStreams } };
  const server = options.http1
    ? createServer({ cert, key, keepAliveTimeout: 60_000 }, listener)
    : createSecureServer({ cert, key, ...http2 }, listener);
  server.on('session', (session) => sessions.add(session.on('close', () => sessions.delete(session))));
  server.on('connection', (socket) => sockets.add(socket.setNoDelay().on('close', () => sockets.delete(socket))));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port, close: closeLink, ...link } = await startLink(server.address().port, latencyMs);

  const file = join(dir, 'kubeconfig');
  const cluster = { server: `https://127.0.0.1:${port}${prefix}`, 'certificate-authority-data': btoa(cert) };
  const user = { token: options.token ?? placeholder };
  await writeFile(file, kubeconfigText({ cluster, user, context: upstream.context }), { mode: 0o600 });

  const proxy = {
    ...link,
    port,
    kubeconfig: file,
    env: { KUBECONFIG: file },
    /** The fields of its kubeconfig's entries, to build others from. */
    cluster,
    user,
    requests: [] as ProxiedRequest[],
    /** May be replaced at any time. */
    decide: options.decide,
    /** The watches and logs that are open now. */
    streams: () => proxy.requests.filter(({ stream, open, status }) => stream && open && status === 200),
    /** Tells each HTTP/2 client to move to a new connection. */
    goAway() {
      for (const session of sessions) session.close();
    },
    async close() {
      closeLink();
      server.close();
      // A session whose client disconnected in mid-response would keep the process alive.
      for (const held of [...sessions, ...sockets]) held.destroy();
      upstream.close();
      await rm(dir, { recursive: true, force: true });
    },
  };
  return proxy;
}

async function describe(incoming, response, url): Promise<ProxiedRequest> {
  const { method, headers, httpVersion } = incoming;
  const [path, search] = url.split('?');
  const query = Object.fromEntries(new URLSearchParams(search));
  const body = await buffer(incoming);
  const dryRun = 'dryRun' in query || (method === 'DELETE' && body.includes('"dryRun"'));
  const request = {
    ...{ method, path, query, headers, body, httpVersion, dryRun, open: true },
    write: method !== 'GET' && !dryRun && !/^\/apis\/auth(entic|oriz)ation\.k8s\.io\//.test(path),
    stream: [query.watch, query.follow].includes('true'),
    cut: () => cut(response),
    end: () => void response.end(),
    expire: () => void response.end(`${JSON.stringify({ type: 'ERROR', object: statusOf(410, 'too old') })}\n`),
  };
  response.on('error', () => {});
  (response.stream ?? response).on('close', () => {
    request.open = false;
  });
  return request;
}

function relay(stream, head, request, response, { cutAfter, endAfter, stallAfter }: Action) {
  let left = cutAfter ?? endAfter ?? stallAfter ?? Number.POSITIVE_INFINITY;
  const { 'content-length': _, ...headers } = endToEnd(head);
  response.writeHead(request.status, headers).flushHeaders();
  (response.stream ?? response).on('close', () => stream.destroy());
  stream.on('data', (chunk) => {
    if (left < 0 || !request.open || response.writableEnded) return;
    const allowed = chunk.subarray(0, left);
    left -= chunk.length;
    if (left >= 0) return void response.write(allowed);
    if (endAfter !== undefined) response.end(allowed);
    else response.write(allowed, () => cutAfter === undefined || request.cut());
  });
  stream.on('close', () => {
    // A stall holds back the end too, or a watch with no events would finish as if nothing were wrong.
    if (left >= 0 && request.open && stallAfter === undefined) (stream.rstCode ? request.cut : request.end)();
  });
}

function statusOf(code, message = `${STATUS_CODES[code]}, says the proxy`) {
  return { kind: 'Status', status: 'Failure', code, reason: STATUS_CODES[code].replaceAll(' ', ''), message };
}

function answer(response, { status, message, retryAfter, location, body }: Action) {
  const headers = {
    'content-type': 'application/json',
    ...(retryAfter !== undefined && { 'retry-after': retryAfter }),
    ...(location && { location }),
  };
  response.writeHead(status, headers).end(body ?? JSON.stringify(statusOf(status, message)));
}

function cut(response) {
  // With an error, since Node would otherwise end an HTTP/2 stream cleanly before it resets it.
  (response.stream ?? response).destroy(new Error('cut by the proxy'));
}
