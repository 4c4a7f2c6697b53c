import assert from 'node:assert/strict';
import { normalizeArgv } from '../../src/cli/krane-argv.js';
import { createProgram } from '../../src/cli/program.js';
import { findOption, pathOf } from '../../src/cli/usage.js';

const leaves = (command) => (command.commands.length > 0 ? command.commands.flatMap(leaves) : [command]);

/** What davit prints for a line, its exit code, and whether a command ran. */
function run(line) {
  const program = createProgram('');
  const outcome = { printed: '', exitCode: 0, ran: false };
  const write = (text) => (outcome.printed += text);
  const capture = (command) => command.configureOutput({ writeOut: write, writeErr: write }).commands.forEach(capture);
  capture(program);
  for (const command of leaves(program)) command.action(() => void Object.assign(outcome, { ran: true }));
  try {
    program.parse(normalizeArgv(program, line.split(' ')), { from: 'user' });
  } catch (error) {
    outcome.exitCode = error.exitCode;
  }
  return outcome;
}

function assertRefused(line, message) {
  const { printed, ...outcome } = run(line);
  assert.match(printed, message, `${line}: ${printed}`);
  assert.deepEqual(outcome, { exitCode: 1, ran: false }, line);
}

describe("the habits of other tools, and davit's way", () => {
  for (const [line, message] of Object.entries({
    'deploy -n shop -f a': /'-n'.*"davit deploy <namespace> <context>".*--target/,
    'deploy -nshop': /'-n'.*is an argument/,
    'deploy -Rn shop': /'-n'.*is an argument/,
    'status --namespace=shop': /'--namespace'.*"davit status <namespace> <context>"/,
    'diff ns -f a --context prod': /The context is an argument/,
    'global-deploy ctx -n shop': /have no namespace/,
    'render --context prod': /does not contact a cluster/,
    'service apply a --kube-context prod': /Pass --context/,
    'deploy ns ctx --dry-run=client': /run "davit diff"/,
    'global-deploy ctx --dry-run': /run "davit global-diff"/,
    'diff ns ctx --dry-run': /changes nothing, so remove/,
    'restart ns ctx --dry-run': /Only rollback and delete/,
    'deploy ns ctx --atomic': /pass --rollback-on-failure/,
    'deploy ns ctx --wait=false': /waits by default.*--no-verify-result/,
    'delete ns ctx --wait': /always waits/,
    '-n shop deploy': /'-n'.*"davit deploy <namespace> <context>"/,
    '--dry-run global-deploy ctx': /global-diff/,
    '--dry-run rollback ns ctx': /comes before the command.*"davit rollback/,
    '-n shop service apply a': /comes before the command.*"davit service apply"/,
    'apply -f a': /unknown command 'apply'.*davit deploy/,
    '-n shop apply -f a': /unknown command 'apply'.*davit deploy/,
    'help destroy': /unknown command 'destroy'.*davit delete/,
    'install shop ./chart': /--chart <ref> --release <name>/,
    'upgrade --install shop ./chart': /--chart <ref> --release <name>/,
    'uninstall shop': /davit delete/,
    'deploy staging': /missing required argument 'context'.*"davit deploy --target staging"/,
    'global-diff': /"davit global-diff <context>".*"davit global-diff --target <name>"/,
    'deploy --prnue': /unknown option '--prnue'/,
  }))
    it(line, () => assertRefused(line, message));

  it('has a pointer for each flag in every command that lacks it', () => {
    for (const command of leaves(createProgram('')))
      for (const flag of ['-n', '--namespace', '--context', '--dry-run', '--atomic', '--wait'])
        if (!findOption(command, flag))
          assertRefused(`${pathOf(command).replace('davit ', '')} ${flag}`, /^error: unknown option '[\w-]+'\. \S/);
  });

  it('leaves the same words alone where they are valid', () => {
    for (const line of [
      'service apply a -nshop --context prod --wait',
      'render -n shop',
      'delete ns ctx --dry-run',
      'deploy ns ctx --no-dry-run',
      'deploy apply destroy',
      'run ns ctx -f t --arguments --wait -- kubectl -n shop --dry-run',
    ])
      assert.deepEqual(run(line), { printed: '', exitCode: 0, ran: true }, line);
  });
});

describe('--help', () => {
  it('leads with a few flags, and ends with the general ones', () => {
    for (const command of leaves(createProgram('')).filter((it) => findOption(it, '--target'))) {
      const sections = command.helpInformation().match(/^(?!Arguments|Usage)\S.*:\n( .*\n)+/gm);
      assert.match(sections[0], /^Common options:.*--target/s);
      assert(sections[0].match(/^ {2}-/gm).length <= 8, sections[0]);
      assert.match(sections.at(-1), /^Other options:.*--help/s);
    }
  });
});
