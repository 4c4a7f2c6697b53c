import { chooseTargets } from '../../src/commands/targets/choose.js';
import { parseConfigDocument } from '../../src/commands/targets/document.js';
import { contextsOf } from '../../src/kube/config/contexts.js';

const entries = (fieldsByName) => new Map(Object.entries(fieldsByName).map(([name, fields]) => [name, { fields }]));
const KUBECONFIG = {
  cluster: entries({
    staging: { server: 'https://staging.example.com' },
    eu: { server: 'https://eu.example.com:443/' },
    us: { server: 'https://us.example.com' },
    gateway: { server: 'https://gateway.example.com' },
  }),
  user: entries({ red: { exec: { args: ['--cluster=red'] } }, blue: { exec: { args: ['--cluster=blue'] } } }),
  context: entries({
    staging: { cluster: 'staging' },
    'prod-eu': { cluster: 'eu' },
    'prod-us': { cluster: 'us' },
    'us-admin': { cluster: 'us', user: 'admin' },
    red: { cluster: 'gateway', user: 'red' },
    blue: { cluster: 'gateway', user: 'blue' },
  }),
};

/** The chosen targets of this text, by wave. */
export async function choose(text, { command = 'deploy', names, flags = {}, file = 'davit.yaml', current } = {}) {
  const host = { contexts: async () => contextsOf({ ...KUBECONFIG, currentContext: current }, {}) };
  return chooseTargets(parseConfigDocument(file, text), { command, names, flags }, host);
}

/** A file whose one target has these further lines, from line 6 on. */
export const withKeys = (...lines) =>
  [
    'name: shop',
    'targets:',
    '  one:',
    '    context: staging',
    '    namespace: shop',
    ...lines.map((it) => `    ${it}`),
  ].join('\n');
