import { chooseTargets } from '../../src/commands/targets/choose.js';
import { parseConfigDocument } from '../../src/commands/targets/document.js';

const SERVERS = {
  staging: 'https://staging.example.com',
  'prod-eu': 'https://eu.example.com:443/',
  'prod-us': 'https://us.example.com',
  'us-admin': 'https://us.example.com',
};

/** The chosen targets of this text, by wave. */
export async function choose(text, { command = 'deploy', names, flags = {}, file = 'davit.yaml', current } = {}) {
  const host = { contexts: async () => ({ servers: new Map(Object.entries(SERVERS)), current }) };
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
