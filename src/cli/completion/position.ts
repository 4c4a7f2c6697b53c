// What the word being typed is, by the rules of krane-argv.ts, but for a line that is unfinished or wrong.
import type { Argument, Command, Option } from 'commander';
import { findCommand } from '../abbreviations.js';
import { findOption } from '../usage.js';

export type Position =
  | { kind: 'commands' | 'flags'; command: Command }
  | { kind: 'argument'; argument: Argument }
  /** `prefix` is `--flag=`, if the value is in the same word. */
  | { kind: 'value'; option: Option; prefix: string }
  | { kind: 'nothing' };

/** The last value of each flag so far, by its long name. */
export type Given = Map<string | undefined, string>;

export function locate(program: Command, words: readonly string[]): Position & { given: Given } {
  const given: Given = new Map();
  const current = words.at(-1) ?? '';
  let command = program;
  let open: Option | undefined;
  let positionals = 0;
  for (const word of words.slice(0, -1)) {
    if (command.commands.length > 0) {
      const child = word === 'help' ? command : findCommand(command, word);
      if (!child) return { kind: 'nothing', given };
      command = child;
    } else if (word === '--') {
      return { kind: 'nothing', given };
    } else if (word.startsWith('-') && word !== '-') {
      const { option, value } = readFlag(command, word);
      given.set(option?.long, value ?? '');
      open = option?.variadic || (option?.required && value === undefined) ? option : undefined;
    } else if (open) {
      given.set(open.long, word);
      if (!open.variadic) open = undefined;
    } else positionals++;
  }

  if (current.startsWith('-')) {
    const { option, value } = readFlag(command, current);
    if (!option || value === undefined) return { kind: 'flags', command, given };
    return { kind: 'value', option, prefix: current.slice(0, current.length - value.length), given };
  }
  if (command.commands.length > 0) return { kind: 'commands', command, given };
  if (open) return { kind: 'value', option: open, prefix: '', given };
  const hasTargets = given.has('--target') || given.has('--all-targets');
  const argument = hasTargets ? undefined : command.registeredArguments[positionals];
  return argument && !argument.variadic ? { kind: 'argument', argument, given } : { kind: 'flags', command, given };
}

function readFlag(command: Command, word: string): { option?: Option; value?: string } {
  const [, flag = word, value] = /^([^=]+)=(.*)$/s.exec(word) ?? [];
  return { option: findOption(command, flag.replaceAll('_', '-')), value };
}
