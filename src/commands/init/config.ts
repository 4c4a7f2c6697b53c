// The davit.yaml that init writes.
import type { Contexts } from '../../engine/host.js';
import { DavitError } from '../../model/errors.js';
import { suggest } from '../targets/suggest.js';

export const MANIFESTS = 'k8s';
/** No kubeconfig has this context, so a command that needs it stops before it writes to any target. */
export const PLACEHOLDER = 'CHANGE-ME';

const PRODUCTION = /(?<!non|pre|non[-_]|pre[-_])(prod(?!uct(?!ion))|prd)|(?<![a-z])live(?![a-z])/i;
/** `NAME-production` has to be a namespace. */
const MAX_NAME = 63 - '-production'.length;

/** `My Café` becomes `my-cafe`. */
export function applicationName(directory: string): string {
  const letters = directory.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
  const words = letters.match(/[a-z0-9]+/g) ?? ['app'];
  return words.join('-').slice(0, MAX_NAME).replace(/-$/, '');
}

/** The context of the target `staging`, or why it has none. */
export type Staging = { context: string; server?: string } | { context?: undefined; reason: string };

export function stagingContext({ servers, current }: Contexts, asked?: string): Staging {
  if (asked !== undefined && !servers.has(asked)) {
    const advice = suggest(asked, servers.keys(), 'Check it against "kubectl config get-contexts".');
    throw new DavitError(`Your kubeconfig has no context "${asked}". ${advice}`);
  }
  const context = asked ?? current;
  if (!context || !servers.has(context)) return { reason: 'your kubeconfig has no current context' };
  const address = servers.get(context) ?? '';
  // A URL may have a password in it.
  const server = URL.canParse(address) ? new URL(address).origin : undefined;
  if (asked === undefined && PRODUCTION.test(`${context} ${server ?? ''}`))
    return { reason: `your current context, "${context}", looks like production` };
  return { context, server };
}

export async function configText(name: string, context: string | undefined, schemaPath: string): Promise<string> {
  const { stringify } = await import('yaml');
  const scalar = (text: string) =>
    stringify(text, { version: '1.1', compat: 'core', lineWidth: 0, blockQuote: false }).trimEnd();
  return `# yaml-language-server: $schema=${schemaPath}
name: ${scalar(name)}

# The keys here and in each target are the flags of "davit deploy --help". Paths are relative to this file.
defaults:
  filenames: [${MANIFESTS}]
  create-namespace: true

# "kubectl config get-contexts" lists your contexts. --all-targets deploys the targets in this order.
targets:
  staging:
    context: ${scalar(context ?? PLACEHOLDER)}
    namespace: ${name}-staging
    bindings: { replicas: 1 }
  production:
    context: ${PLACEHOLDER}
    namespace: ${name}-production
    bindings: { replicas: 2 }
`;
}
