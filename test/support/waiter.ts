// Follows objects that kubectl wrote, without the rest of a deploy.

import { connect } from '../../src/kube/connect.js';
import { apiVersionOf } from '../../src/model/resource-type.js';
import { createWaiter } from '../../src/wait/create-waiter.js';
import { afterTest } from './cleanup.js';
import { until } from './until.js';

/** `connection` is spread over the options of `connect`, the rest over the waiter's. */
export async function observing(box, { connection = {}, ...options } = {}) {
  const cluster = await connect({ context: box.context, ...connection });
  const { types } = await cluster.discover();
  const events = [];
  const calls = [];
  const counted = new Proxy(cluster, {
    get:
      (real, method) =>
      (...args) => {
        calls.push(`${String(method)} ${args[0]?.plural ?? ''}`.trim());
        return real[method](...args);
      },
  });
  const waiter = createWaiter(counted, {
    emit: (event) => events.push(event),
    signal: new AbortController().signal,
    failureGraceMs: 120_000,
    settleMs: 1000,
    failureLogLines: 25,
    failureEvents: true,
    readSecretsOf: async () => {},
    ...options,
  });
  afterTest(() => {
    waiter.close();
    cluster.close();
  });

  const target = (object, rest = {}) => ({
    type: types.find((type) => type.kind === object.kind && apiVersionOf(type) === object.apiVersion),
    object,
    observedAt: performance.now(),
    directives: {},
    written: true,
    task: false,
    ...rest,
  });
  /** Applies the manifests, and gives them as targets. */
  const write = async (manifests, rest = {}) => {
    const stored = JSON.parse(await box.apply(manifests, '--output=json'));
    return (stored.items ?? [stored]).map((object) => target(object, rest));
  };
  return {
    waiter,
    events,
    /** Each use of the connection, such as `watch pods`. */
    calls,
    target,
    write,
    judge: async (manifest, rest = {}) => (await waiter.waitForHealth('rollout', await write(manifest, rest)))[0],
    logs: (container?) =>
      events
        .filter((event) => event.type === 'log' && (!container || event.container === container))
        .map(({ text }) => text),
    said: (pattern) => until(() => events.find(({ message, text }) => pattern.test(message ?? text))),
  };
}
