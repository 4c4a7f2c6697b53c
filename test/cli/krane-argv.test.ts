import assert from 'node:assert/strict';
import { CommanderError } from 'commander';
import fc from 'fast-check';
import { normalizeArgv } from '../../src/cli/krane-argv.js';
import { createProgram } from '../../src/cli/program.js';

/** What the command's action would be called with. */
function parse(argv) {
  const program = createProgram('0.0.0');
  let called;
  const quieten = (command) => {
    command.configureOutput({ writeOut() {}, writeErr() {} });
    if (command.commands.length > 0) return command.commands.forEach(quieten);
    command.action(() => {
      called = { name: command.name(), args: command.args, ...command.opts() };
    });
  };
  quieten(program);
  program.parse(normalizeArgv(program, typeof argv === 'string' ? argv.split(' ') : argv), { from: 'user' });
  return called;
}

describe("krane's forms of arguments", () => {
  const table = [
    ['deploy ns ctx -f a b', { args: ['ns', 'ctx'], filenames: ['a', 'b'] }],
    ['deploy ns ctx -f=a - --filenames=b,c d', { filenames: ['a', '-', 'b,c', 'd'] }],
    ['deploy ns ctx --bindings=a=1 b=2 -f x', { bindings: ['a=1', 'b=2'] }],
    [
      'deploy --global_timeout 300 --selector=a_b=c ns ctx',
      { args: ['ns', 'ctx'], globalTimeout: 300_000, selector: 'a_b=c' },
    ],
    ['deploy ns ctx --global-timeout 1m --global-timeout=PT2M', { globalTimeout: 120_000 }],
    ['deploy ns ctx -Rf a b -k c -k d', { recursive: true, filenames: ['a', 'b'], kustomize: ['c', 'd'] }],
    ['run ns ctx -f t --arguments=--output', { arguments: '--output' }],
    ['dep ns ctx', { name: 'deploy', prune: true, verifyResult: true }],
    ['global_deploy ctx', { name: 'global-deploy' }],
    ['deploy ns ctx --skip-prune --verify_result F', { prune: false, verifyResult: false }],
    ['deploy ns ctx --prune=false --stdin=t', { prune: false, stdin: true }],
    ['deploy --no-prune --prune ns ctx', { prune: true, args: ['ns', 'ctx'] }],
    ['deploy ns ctx --stdin --no-stdin --selector-as-filter TRUE', { stdin: undefined, selectorAsFilter: true }],
    ['deploy ns ctx --protected-namespaces=', { protectedNamespaces: [''] }],
    ['run ns ctx -f t --command sh -- -c x', { template: 't', command: ['sh', '-c', 'x'], args: ['ns', 'ctx'] }],
    ['run ns ctx -f t --command -- -x', { command: ['-x'] }],
    [
      'run ns ctx -f t --arguments --dry-run -- sh -c x',
      { arguments: '--dry-run', args: ['ns', 'ctx', 'sh', '-c', 'x'] },
    ],
    ['ro ns ctx --skip-prune --prune_early=false --dry-run', { prune: false, pruneEarly: false, dryRun: true }],
    ['service apply hello --arg --verbose --no-wait', { args: ['hello'], arg: ['--verbose'], wait: false }],
  ];
  for (const [line, expected] of table) {
    it(line, () => {
      const parsed = parse(line);
      assert.deepEqual(Object.fromEntries(Object.keys(expected).map((key) => [key, parsed[key]])), expected);
    });
  }

  const refused = {
    'deploy ns ctx --prune=0': /takes true or false/,
    'deploy ns ctx --prune no': /too many arguments/,
    'deploy ns ctx -f --no-prune': /needs a value/,
    'deploy ns ctx --selector': /needs a value/,
    'deploy ns ctx --current-sha --selector=app=a': /'--current-sha <sha>' needs a value/,
    'deploy ns ctx --current-sha --skip_prune': /needs a value/,
    'deploy ns ctx --inventory -f a': /needs a value/,
    'run ns ctx -f t --env-vars A=1 B=2': /'B=2' belongs to no option/,
    'deploy -f a ns ctx': /missing required argument 'namespace'.*--filenames.* takes every word/,
    'deploy ns ctx -f a --dry-run': /unknown option '--dry-run'.*davit diff/,
    'deploy ns ctx -f a --dry_run=true': /unknown option '--dry-run'.*davit diff/,
    'del ns ctx --yes': /unknown command/,
    'd ns ctx': /unknown command/,
  };
  for (const [line, message] of Object.entries(refused))
    it(`refuses ${line}`, () => assert.throws(() => parse(line), message));

  it('either parses any words or gives a usage error, and never turns pruning back on by accident', () => {
    const word = fc.constantFrom(
      '-f',
      '--',
      '-',
      '=',
      '--=',
      'a',
      'true',
      '--stdin',
      '--stdin=',
      '--selector',
      '--no-',
      '--skip-stdin',
      '-R',
      '',
    );
    const property = fc.property(fc.array(word, { maxLength: 6 }), (words) => {
      try {
        assert.equal(parse(['deploy', 'ns', 'ctx', '--no-prune', '--adopt', ...words]).prune, false);
      } catch (error) {
        if (!(error instanceof CommanderError)) throw error;
      }
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});
