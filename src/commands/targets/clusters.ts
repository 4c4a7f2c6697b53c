// Which cluster a target is in, as far as the kubeconfig tells.
import type { Contexts } from '../../engine/host.js';
import { listSome } from '../../model/text.js';

export interface Pin {
  context?: string;
  server?: string;
}

/** `https://Example.com:443/` and `https://example.com` are one server. */
export function canonicalServer(address: string): string {
  if (!URL.canParse(address)) return address;
  const { origin, pathname } = new URL(address);
  return origin + pathname.replace(/\/+$/, '');
}

/** The context that reaches the target's `server`, or the reason why there is none. */
export function pinnedContext({ context, server }: Pin & { server: string }, { servers, current }: Contexts) {
  const wanted = canonicalServer(server);
  const matches = [...servers].flatMap(([name, url]) => (url && canonicalServer(url) === wanted ? name : []));
  if (context !== undefined && servers.has(context)) {
    if (matches.includes(context)) return { context };
    const actual = canonicalServer(servers.get(context) ?? 'no server');
    const advice =
      matches.length > 0
        ? `Remove "context" to use ${listSome(matches)}, or correct "server".`
        : 'Check your kubeconfig, or correct "server".';
    return { problem: `is pinned to ${wanted}, but the context "${context}" reaches ${actual}. ${advice}` };
  }
  const chosen = matches.length === 1 ? matches[0] : matches.find((name) => name === current);
  if (chosen !== undefined) return { context: chosen };
  const cause =
    matches.length === 0
      ? 'no context of your kubeconfig reaches. Add one, or correct "server".'
      : `several contexts reach: ${listSome(matches)}. Name one as "context", or make it the current context.`;
  return { problem: `is pinned to ${wanted}, which ${cause}` };
}
