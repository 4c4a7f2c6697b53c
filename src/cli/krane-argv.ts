// Rewrites the argument forms that krane accepts into forms that commander accepts.
import type { Command, Option } from 'commander';
import { findCommand } from './abbreviations.js';
import { refuseForeignCommand, refuseForeignFlag } from './pointers.js';
import { findOption } from './usage.js';

const BOOLEANS = new Map([
  ...['true', 'TRUE', 't', 'T'].map((word) => [word, true] as const),
  ...['false', 'FALSE', 'f', 'F'].map((word) => [word, false] as const),
]);

export function normalizeArgv(program: Command, argv: readonly string[]): string[] {
  const [word, ...rest] = argv;
  if (program.commands.length === 0) return normalizeFlags(program, argv);
  if (word === 'help') return [word, ...normalizeArgv(program, rest)];
  const command = word === undefined ? undefined : findCommand(program, word);
  if (command) return [command.name(), ...normalizeArgv(command, rest)];
  refuseForeignCommand(program, argv);
  return [...argv];
}

function normalizeFlags(command: Command, argv: readonly string[]): string[] {
  const words = [...argv];
  const flags: string[] = [];
  const positionals: string[] = [];
  const literals: string[] = [];
  /** Boolean flags by name, because the last occurrence wins. */
  const switches = new Map<string, string | undefined>();
  const find = (flag: string) => findOption(command, flag);
  let list: Option | undefined;
  let literal = false;
  // A target stands for the namespace and the context, which commander gets as empty words.
  const placeholders = () => {
    const hasTargets = switches.get('all-targets') || flags.some((flag) => flag.startsWith('--target='));
    return hasTargets ? command.registeredArguments.filter(({ required }) => required).map(() => '') : [];
  };

  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    if (literal || word === '-' || !word.startsWith('-')) {
      if (list) flags.push(`${list.long}=${word}`);
      else if (literal) literals.push(word);
      else if (!hasAllPositionals(command, positionals)) positionals.push(word);
      else command.error(`error: too many arguments: '${word}' belongs to no option, and does not come after --`);
      continue;
    }
    if (word === '--') {
      literal = true;
      if (list?.long === '--target') list = undefined;
      continue;
    }

    if (/^-\w\w/.test(word) && find(word.slice(0, 2))?.isBoolean()) {
      words.unshift(word.slice(0, 2), `-${word.slice(2)}`);
      continue;
    }

    const [, written = word, inline] = /^([^=]+)=(.*)$/s.exec(word) ?? [];
    const flag = written.replaceAll('_', '-');
    const option = find(flag);
    refuseForeignFlag(command, word);
    list = option?.variadic ? option : undefined;
    if (option?.required) {
      const [next] = words;
      // Otherwise, after an unset shell variable, the next flag would become the value. That flag may limit pruning.
      const takesNext = next !== undefined && !(list ? next !== '-' && next.startsWith('-') : isFlagOf(command, next));
      const value = inline ?? (takesNext ? words.shift() : undefined);
      if (value !== undefined) flags.push(`${option.long}=${value}`);
      else if (words[0] !== '--' || words.length < 2) command.error(`error: option '${option.flags}' needs a value`);
      continue;
    }

    const [, negation, name = ''] = /^--(no-|skip-)?(.*)$/.exec(option?.long ?? flag) ?? [];
    const [on, off] = [find(`--${name}`), find(`--no-${name}`)];
    if (on?.required || (!on && !off)) {
      // Commander quotes an unknown flag whole, and a value such as that of Helm's --set-json may be a secret.
      flags.push(on || !word.startsWith('--') ? word : written);
      continue;
    }
    const text = inline ?? (BOOLEANS.has(words[0] ?? '') ? words.shift() : 'true') ?? '';
    const value = BOOLEANS.get(text);
    if (value === undefined) command.error(`error: option '${flag}' takes true or false, not '${text}'`);
    switches.set(name, (value === !negation ? on : off)?.long);
  }
  const lastList = command.options.findLast(
    ({ variadic, long }) => variadic && flags.filter((flag) => flag.startsWith(`${long}=`)).length > 1,
  );
  if (placeholders().length > 0 && positionals.length > 0)
    command.error(`error: a target takes the place of the namespace and context, so remove '${positionals.join(' ')}'`);
  positionals.push(...placeholders(), ...literals);
  const missing = command.registeredArguments[positionals.length];
  if (lastList && missing?.required && !flags.some((flag) => ['-h', '--help'].includes(flag))) {
    command.error(
      `error: missing required argument '${missing.name()}'. '${lastList.flags}' takes every word up to the next option, so put the arguments before it`,
    );
  }
  return [...flags, ...[...switches.values()].flatMap((flag) => flag ?? []), '--', ...positionals];
}

/** Whether a command that takes further words after `--` has all of its other arguments. */
function hasAllPositionals({ registeredArguments }: Command, positionals: readonly string[]): boolean {
  return registeredArguments[positionals.length]?.variadic ?? false;
}

/** Whether the word is one of the command's flags, in any spelling. */
function isFlagOf({ options }: Command, word: string): boolean {
  const bare = (flag: string) =>
    flag
      .replace(/=.*/s, '')
      .replaceAll('_', '-')
      .replace(/^--(no|skip)-/, '--');
  return options.some(({ long = '', short }) => word.startsWith('-') && [bare(long), short].includes(bare(word)));
}
