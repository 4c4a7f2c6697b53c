// Rewrites the forms of arguments that krane accepts into those that commander does.
import type { Command, Option } from 'commander';

const BOOLEANS = new Map([
  ...['true', 'TRUE', 't', 'T'].map((word) => [word, true] as const),
  ...['false', 'FALSE', 'f', 'F'].map((word) => [word, false] as const),
]);

export function normalizeArgv(program: Command, argv: readonly string[]): string[] {
  const [word, ...rest] = argv;
  if (program.commands.length === 0) return normalizeFlags(program, argv);
  if (word === 'help') return [word, ...normalizeArgv(program, rest)];
  const command = word === undefined ? undefined : findCommand(program, word);
  return command ? [command.name(), ...normalizeArgv(command, rest)] : [...argv];
}

function findCommand({ commands }: Command, word: string): Command | undefined {
  const name = word.replaceAll('_', '-');
  const matches = commands.filter((command) => name !== '' && command.name().startsWith(name));
  // `d` meant deploy to krane, but a word that may also mean diff must not deploy.
  return matches.find((command) => command.name() === name) ?? (matches.length === 1 ? matches[0] : undefined);
}

function normalizeFlags(command: Command, argv: readonly string[]): string[] {
  const words = [...argv];
  const flags: string[] = [];
  const positionals: string[] = [];
  /** By name, since the last occurrence of a boolean wins. */
  const switches = new Map<string, string | undefined>();
  const find = (flag: string) => command.options.find(({ long, short }) => long === flag || short === flag);
  let list: Option | undefined;
  let literal = false;

  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    if (literal || word === '-' || !word.startsWith('-')) {
      if (list) flags.push(`${list.long}=${word}`);
      else positionals.push(word);
      continue;
    }
    if (word === '--') {
      literal = true;
      continue;
    }

    const [, written = word, inline] = /^([^=]+)=(.*)$/s.exec(word) ?? [];
    const flag = written.replaceAll('_', '-');
    const option = find(flag);
    list = option?.variadic ? option : undefined;
    if (option?.required) {
      const takesNext = words.length > 0 && !(list && words[0] !== '-' && words[0]?.startsWith('-'));
      const value = inline ?? (takesNext ? words.shift() : undefined);
      if (value !== undefined) flags.push(`${option.long}=${value}`);
      else if (words[0] !== '--' || words.length < 2) command.error(`error: option '${option.flags}' needs a value`);
      continue;
    }

    const [, negation, name = ''] = /^--(no-|skip-)?(.*)$/.exec(option?.long ?? flag) ?? [];
    const [on, off] = [find(`--${name}`), find(`--no-${name}`)];
    if (on?.required || (!on && !off)) {
      flags.push(word);
      continue;
    }
    const said = inline ?? (BOOLEANS.has(words[0] ?? '') ? words.shift() : 'true') ?? '';
    const value = BOOLEANS.get(said);
    if (value === undefined) command.error(`error: option '${flag}' takes true or false, not '${said}'`);
    switches.set(name, (value === !negation ? on : off)?.long);
  }
  return [...flags, ...[...switches.values()].flatMap((flag) => flag ?? []), '--', ...positionals];
}
