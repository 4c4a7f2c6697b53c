import { setMaxListeners } from 'node:events';
import type { Cluster } from '../kube/cluster.js';
import { createInformerFactory } from './informer-factory.js';
import { waitForHealth } from './wait-for-health.js';
import { drained, until } from './wait-until.js';
import type { Waiter, WaiterOptions } from './waiter.js';

export function createWaiter(cluster: Cluster, options: WaiterOptions): Waiter {
  const closing = new AbortController();
  const signal = AbortSignal.any([options.signal, closing.signal]);
  setMaxListeners(0, signal);
  const world = createInformerFactory(cluster, options, signal);
  return {
    waitForHealth: (...args) => waitForHealth(world, ...args),
    drained: (...args) => drained(world, ...args),
    until: (...args) => until(world, ...args),
    close: () => closing.abort(),
  };
}
