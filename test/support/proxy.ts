import { afterTest } from './cleanup.js';
import { type Action, type Decide, type ProxiedRequest, type ProxyOptions, startProxy } from './proxy-server.js';

export { startProxy };

/** A fault proxy that lasts until the test ends. See proxy-server.ts for its options and actions. */
export async function faultProxy(options?: ProxyOptions) {
  const proxy = await startProxy(options);
  afterTest(proxy.close);
  return proxy;
}

/** Gives the matching requests these actions in turn, and passes all others. `left()` counts those still unused. */
export function inTurn(matches: (request: ProxiedRequest) => unknown, ...actions: Action[]) {
  const decide: Decide = (request) => (matches(request) ? actions.shift() : undefined);
  return Object.assign(decide, { left: () => actions.length });
}
