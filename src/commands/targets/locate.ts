// Which cluster a target is in, as far as the kubeconfig tells.
import type { Contexts } from '../../engine/host.js';
import { listSome } from '../../model/text.js';
import { suggest } from './suggest.js';

export interface Address {
  context?: string;
  server?: string;
}

/** The context to use, or the key at fault and what is wrong with the target. */
export type Located = { context: string } | { key: keyof Address; problem: string };

/** `https://Example.com:443/` and `https://example.com` are one server. */
export function canonicalServer(address: string): string {
  if (!URL.canParse(address)) return address;
  const { origin, pathname } = new URL(address);
  return origin + pathname.replace(/\/+$/, '');
}

export function locate({ context = '', server }: Address, contexts: Contexts): Located {
  if (server !== undefined) return pinned(context, canonicalServer(server), contexts);
  if (contexts.servers.has(context)) return { context };
  const advice = suggest(context, contexts.servers.keys(), 'Check it against "kubectl config get-contexts".');
  return { key: 'context', problem: `has the context "${context}", which your kubeconfig lacks. ${advice}` };
}

function pinned(context: string, server: string, { servers, routes, current }: Contexts): Located {
  const refusal = (cause: string): Located => ({ key: 'server', problem: `is pinned to ${server}, ${cause}` });
  const matches = [...servers].flatMap(([name, url]) => (url && canonicalServer(url) === server ? name : []));
  if (matches.includes(context)) return { context };
  if (servers.has(context)) {
    const advice = matches.length > 0 ? `Remove "context" to use ${listSome(matches)}` : 'Check your kubeconfig';
    const actual = canonicalServer(servers.get(context) ?? 'no server');
    return refusal(`but the context "${context}" reaches ${actual}. ${advice}, or correct "server".`);
  }
  if (matches.length === 0)
    return refusal('which no context of your kubeconfig reaches. Add one, or correct "server".');
  const isOneCluster = new Set(matches.map((name) => routes.get(name))).size === 1;
  const chosen = matches.length === 1 ? matches[0] : matches.find((name) => isOneCluster && name === current);
  if (chosen !== undefined) return { context: chosen };
  const orCurrent = isOneCluster ? ', or make it the current context' : '';
  return refusal(`which several contexts reach: ${listSome(matches)}. Name one as "context"${orCurrent}.`);
}
