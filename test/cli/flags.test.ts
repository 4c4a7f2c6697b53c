import assert from 'node:assert/strict';
import { Command } from 'commander';
import { addFlags } from '../../src/cli/flags.js';
import { readInvocation } from '../../src/cli/invocation.js';
import { SCHEMA } from '../../src/options/schema.js';

async function optionsOf(name, line) {
  const command = addFlags(new Command().exitOverride(), SCHEMA[name]).parse(line.split(' '), { from: 'user' });
  return JSON.parse(JSON.stringify(await readInvocation(command, name, SCHEMA[name])));
}

describe('the options that flags give', () => {
  const target = { namespace: 'ns', context: 'ctx' };
  const table = [
    // No default is filled in, so the engine can tell that --global-timeout was not given.
    ['deploy', 'ns ctx -f a', { ...target, filenames: ['a'] }],
    [
      'deploy',
      "ns ctx -f a - a --stdin --no-prune --lock-timeout 1m --bindings a=1 --protected-namespaces '' b",
      {
        ...target,
        filenames: ['a', '-'],
        prune: false,
        lockTimeoutMs: 60_000,
        bindings: { a: '1' },
        protectedNamespaces: ['b'],
      },
    ],
    ['global-deploy', 'ctx -k a -k b', { context: 'ctx', filenames: [], kustomize: ['a', 'b'] }],
    ['rollback', 'ns ctx', target],
    ['rollback', 'ns ctx --prune --verify-result', { ...target, prune: true, verifyResult: true }],
    ['rollback', 'ns ctx --no-prune --no-prune-early', { ...target, prune: false, pruneEarly: false }],
    ['delete', "ns ctx -y --protected-namespaces ''", { ...target, yes: true, protectedNamespaces: [] }],
    ['render', '--stdin', { filenames: ['-'] }],
    ['restart', 'ns ctx --settle 1 --no-verify-result', { ...target, settleMs: 1000, verifyResult: false }],
    ['run', 'ns ctx -f t -- a b', { ...target, template: 't', words: ['a', 'b'] }],
    [
      'service apply',
      'hello -n ns --cmd a --arg b --limit cpu=1 -l a=b --no-wait --wait-timeout 2',
      {
        name: 'hello',
        namespace: 'ns',
        command: ['a'],
        args: ['b'],
        limits: { cpu: '1' },
        labels: { a: 'b' },
        verifyResult: false,
        globalTimeoutMs: 2000,
      },
    ],
  ];
  for (const [name, line, expected] of table) {
    it(`${name} ${line}`, async () => assert.deepEqual(await optionsOf(name, line), expected));
  }

  it('refuses a command that reads manifests but was given none', async () => {
    await assert.rejects(optionsOf('watch', 'ns ctx'), /-f -/);
  });
});
