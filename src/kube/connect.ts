import { setMaxListeners } from 'node:events';
import { oncePer } from '../model/collections.js';
import { DavitError } from '../model/errors.js';
import { createMasker } from '../model/masking.js';
import type { CallOptions, Cluster, ConnectOptions } from './cluster.js';
import { proxyLogin } from './config/proxy.js';
import { loadTarget } from './config/target.js';
import { discover } from './discovery.js';
import { createClient } from './http/client.js';
import { keepsRunning } from './logs/keeps-running.js';
import { followLog, readLog } from './logs/logs.js';
import { getObject, listObjects } from './objects.js';
import { TIMING } from './timing.js';
import { lastVersion, watch } from './watch.js';
import { createWrites } from './writes.js';

/** Reads and validates the kubeconfig. No request is sent and no plugin is run until the first call. */
export async function connect(options: ConnectOptions): Promise<Cluster> {
  const { env = process.env, concurrency = 32 } = options;
  if (!Number.isInteger(concurrency) || concurrency < 1) {
    throw new DavitError(`The concurrency must be a whole number of 1 or more, not ${concurrency}.`);
  }
  const target = await loadTarget(options, env);
  const masker = createMasker(options.onCredential);
  if (target.server.proxy) masker.addValue(proxyLogin(target.server.proxy)?.password);

  const closing = new AbortController();
  const closed = closing.signal;
  const timing = { ...TIMING, ...options.timing };
  const client = createClient({ target, env, masker, timing, closed }, options.onNotice);
  const orClosed = oncePer((signal: AbortSignal) => {
    const either = AbortSignal.any([signal, closed]);
    // Many requests share it, and Node prints a warning above ten listeners.
    setMaxListeners(0, either);
    return either;
  });
  const signalOf = ({ signal = closed }: CallOptions = {}) => orClosed(signal);

  return {
    context: target.context,
    isInCluster: target.isInCluster,
    defaultNamespace: target.namespace,
    ...createWrites(client, concurrency, signalOf),
    discover: (call) => discover(client, signalOf(call)),
    get: (type, address, call) => getObject(client, type, address, signalOf(call)),
    list: async (type, namespace, call) =>
      (await listObjects(client, type, namespace, { ...call, signal: signalOf(call) })).objects,
    watch: (type, namespace, handlers, call) =>
      watch({ client, type, namespace, handlers, selection: { ...call, signal: signalOf(call) } }),
    lastVersion: (type, object, call) => lastVersion(client, type, object, signalOf(call)),
    followLog: (address, onLine, call) => followLog(client, address, onLine, signalOf(call), call?.exited),
    readLog: (address, call) => readLog(client, address, call?.tailLines, signalOf(call)),
    keepsRunning: (address, ms, call) => keepsRunning(client, address, ms, signalOf(call)),
    query: (path, call) =>
      client.json({
        method: call?.body === undefined ? 'GET' : 'POST',
        path,
        body: call?.body,
        signal: signalOf(call),
      }),
    close: () => closing.abort(new DavitError('The connection to the cluster has been closed.')),
  };
}
