import assert from 'node:assert/strict';
import { findCommand } from '../../src/cli/abbreviations.js';
import { createProgram } from '../../src/cli/program.js';

function programWith(...names) {
  const program = createProgram('');
  for (const name of names) if (!program.commands.some((command) => command.name() === name)) program.command(name);
  return program;
}

describe('abbreviations of commands', () => {
  const program = programWith('history', 'status', 'rollback', 'delete', 'deploy-all', 'wait', 'serve');
  for (const [word, expected] of [
    ['de', 'deploy'],
    ['s', 'service'],
    ['st', 'status'],
    ['ro', 'rollback'],
    ['hist', 'history'],
    ['delete', 'delete'],
    ['g', 'global-deploy'],
    ['global-d', 'global-deploy'],
    ['global-di', 'global-diff'],
    ['d', undefined],
    ['r', undefined],
    ['', undefined],
    ['del', undefined],
    ['dele', undefined],
    ['delet', undefined],
    // The commands of a later release.
    ['depl', 'deploy'],
    ['deploy_', 'deploy-all'],
    ['wa', 'watch'],
    ['wai', 'wait'],
    ['serv', 'service'],
    ['serve', 'serve'],
  ]) {
    it(`take "${word}" for ${expected ?? 'no command'}`, () =>
      assert.equal(findCommand(program, word)?.name(), expected));
  }

  it('do not give a prefix of delete to a later command', () => {
    assert.equal(findCommand(programWith('delete', 'delta'), 'del'), undefined);
  });
});

describe('the program for a first word', () => {
  const all = createProgram('').commands;
  const namesFor = (first) => createProgram('', first).commands.map((command) => command.name());

  for (const command of all.filter((it) => !['completion', 'version'].includes(it.name()))) {
    it(`declares only ${command.name()} when that is named, with the same help`, () => {
      assert.deepEqual(namesFor(command.name()), [command.name(), 'version']);
      assert.equal(createProgram('', command.name()).commands[0].helpInformation(), command.helpInformation());
    });
  }

  it('declares every command for an abbreviation, help and completion', () => {
    for (const first of ['dep', 'help', '--help', 'completion', 'toString'])
      assert.deepEqual(namesFor(first), namesFor(undefined));
  });
});
