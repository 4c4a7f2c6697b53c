import { setMaxListeners } from 'node:events';
import type { Cluster } from '../kube/cluster.js';
import { glance } from './glance.js';
import { lookAgain, waitForHealth, waitForStability } from './wait-for-health.js';
import { drained, getsReady, until } from './wait-until.js';
import type { Waiter, WaiterOptions } from './waiter.js';
import { createWaiterContext } from './waiter-context.js';

export function createWaiter(cluster: Cluster, options: WaiterOptions): Waiter {
  const closing = new AbortController();
  const signal = AbortSignal.any([options.signal, closing.signal]);
  setMaxListeners(0, signal);
  const shared = createWaiterContext(cluster, options, signal);
  // A wait ends only after its events, so that they come before those of the caller's next step.
  const flushing = <T>(wait: Promise<T>) => wait.finally(shared.events.flush);
  return {
    waitForHealth: (...args) => flushing(waitForHealth(shared, ...args)),
    confirmTasks: (...args) => flushing(shared.unconfirmed.confirm(...args)),
    lookAgain: (...args) => flushing(lookAgain(shared, ...args)),
    waitForStability: (...args) => flushing(waitForStability(shared, ...args)),
    glance: (...args) => flushing(glance(shared, ...args)),
    getsReady: (...args) => flushing(getsReady(shared, ...args)),
    drained: (...args) => flushing(drained(shared, ...args)),
    until: (...args) => flushing(until(shared, ...args)),
    close: () => closing.abort(),
  };
}
