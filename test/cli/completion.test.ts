import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import fc from 'fast-check';
import { answer } from '../../src/cli/completion/answer.js';
import { SHELLS } from '../../src/cli/completion/shells.js';
import { createProgram } from '../../src/cli/program.js';
import { escapeWord, splitLine } from '../../src/cli/shell-words.js';
import { tempDir } from '../support/cleanup.js';

const program = createProgram('');
const kubeconfig = (...names) => JSON.stringify({ contexts: names.map((name) => ({ name, context: {} })) });
const lines = async (shell, ...typed) => (await answer(program, SHELLS[shell], typed)).split('\n').slice(0, -1);

describe('completion', () => {
  let dir;
  beforeEach(async () => {
    dir = await tempDir({
      kube: kubeconfig('one', 'two', 'line\nbreak', 'colour\x1b[31m', 'tab\tbed'),
      odd: kubeconfig('a:b c'),
      config: 'name: shop\ntargets: { eu: {}, us: {} }',
      broken: 'targets: [',
      misspelt: 'name: shop\ntargets: { eu: { contxt: a } }',
    });
  });

  for (const [line, expected] of Object.entries({
    d: 'words deploy diff delete',
    'help hi': 'words history',
    'service a': 'words apply',
    '--v': 'words --version',
    'dep ns ctx --lock': 'words --lock --lock-timeout',
    'deploy --dry': '',
    'rollback --dry': 'words --dry-run',
    'deploy --lock ': 'words auto required off',
    'diff -o m': 'words markdown',
    'deploy --lock=o': 'words --lock=off',
    'completion ': 'words bash zsh fish',
    'deploy ns ctx -f ': 'files',
    'deploy ns ctx -f a ': 'files',
    'deploy --kubeconfig=': 'files',
    'deploy --chart ': 'files',
    'deploy -k ': 'directories',
    'init ': 'directories',
    'run ns ctx -f ': '',
    'run ns ctx -- --l': '',
    'nonsense ': '',
    'deploy --kubeconfig DIR/kube ': '',
    'deploy --kubeconfig DIR/kube ns ': 'words one two',
    'deploy --kubeconfig=DIR/kube --no-prune --lock_timeout 1m ns t': 'words two',
    'global-deploy --kubeconfig DIR/kube ': 'words one two',
    'global-deploy --kubeconfig DIR/kube --all-targets o': '',
    's a --kubeconfig DIR/kube --context ': 'words one two',
    'deploy --config DIR/config --target ': 'words eu us',
    'deploy --config DIR/config --target eu u': 'words us',
    'deploy --config DIR/broken --target ': '',
    'deploy --config DIR/misspelt --target ': '',
    'deploy --config DIR/absent --target ': '',
    'deploy --kubeconfig DIR/broken ns ': '',
  })) {
    it(`offers ${expected || 'nothing'} after "${line}"`, async () => {
      const offered = await lines('bash', `davit ${line.replace('DIR', dir)}`, line.split(' ').at(-1));
      assert.equal(offered.join(' '), expected);
    });
  }

  it('gives each shell a name in its own form', async () => {
    const words = ['deploy', '--kubeconfig', join(dir, 'odd'), 'ns'];
    assert.deepEqual(await lines('fish', ...words, ''), ['words', 'a:b c']);
    assert.deepEqual(await lines('zsh', ...words, ''), ['words', 'a\\:b c']);
    assert.deepEqual(await lines('bash', `davit ${words.join(' ')} a:`, ''), ['words', 'b\\ c']);
    assert.deepEqual(await lines('bash', `davit ${words.join(' ')} "a:`, 'a:'), ['words', 'a:b c']);
  });

  it('quotes any name so that bash, and davit itself, read it back', () => {
    const name = fc.string({ unit: fc.constantFrom(...'a é$`"\'\\!*?~#;&|<>(){},=:@[]'), minLength: 1 });
    const cases = fc.sample(fc.tuple(name, fc.constantFrom('', '"', "'")), { seed: 1, numRuns: 300 });
    const line = cases.map(([text, quote]) => quote + escapeWord(text, quote) + quote).join(' ');
    const names = cases.map(([text]) => text);
    assert.deepEqual(splitLine(line).words, names);
    const printed = execFileSync('bash', ['-c', `printf '%s\\n' ${line}`], { encoding: 'utf8', cwd: dir });
    assert.deepEqual(printed.split('\n').slice(0, -1), names);
  });
});
