import { setMaxListeners } from 'node:events';
import type { Cluster } from '../../kube/cluster.js';
import { follow } from './follow.js';
import type { Observer, ObserverOptions } from './observer.js';
import { drained, until } from './waits.js';
import { createWorld } from './world.js';

export function createObserver(cluster: Cluster, options: ObserverOptions): Observer {
  const closing = new AbortController();
  const signal = AbortSignal.any([options.signal, closing.signal]);
  setMaxListeners(0, signal);
  const world = createWorld(cluster, options, signal);
  return {
    follow: (...args) => follow(world, ...args),
    drained: (...args) => drained(world, ...args),
    until: (...args) => until(world, ...args),
    close: () => closing.abort(),
  };
}
