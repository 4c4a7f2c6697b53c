// Derives a command's arguments and flags from its schema, and its options from what was parsed.
import { type Command, Option } from 'commander';
import { formatDuration } from '../model/duration.js';
import { DavitError } from '../model/errors.js';
import type { JsonObject } from '../model/json.js';
import { isSettable } from '../options/config-keys.js';
import type { OptionSpec, Schema, ValuesOf } from '../options/spec.js';
import { PARSERS } from './values.js';

const COMMON = 'Common options';
const OTHER = 'Other options';

export function addFlags(command: Command, schema: Schema): Command {
  for (const { argument, help } of Object.values(schema)) if (argument) command.argument(argument, help);
  // The help has its headings in the order of their first flags.
  const rank = (spec: OptionSpec) => ({ [COMMON]: -1, [OTHER]: 1 })[headingOf(spec)] ?? 0;
  for (const [name, spec] of Object.entries(schema).sort(([, a], [, b]) => rank(a) - rank(b))) {
    if (spec.flag) command.addOption(createOption(spec.flag, spec));
    // A flag has to be able to take back what a stored release or davit.yaml says. `--dry-run` would mislead.
    if (spec.flag && spec.type === 'boolean' && (spec.inherited || (isSettable(name) && spec.flag !== '--no-dry-run')))
      command.addOption(oppositeOf(spec.flag));
  }
  return command.addHelpOption(new Option('-h, --help', 'show this help').helpGroup(`${OTHER}:`));
}

function headingOf({ common, section = 'Options' }: OptionSpec): string {
  if (common) return COMMON;
  return section === 'Options' ? OTHER : section;
}

// Commander is not given the default, since the engine needs to know whether a flag was given.
function createOption(flag: string, spec: OptionSpec): Option {
  const option = new Option(flag, `${spec.help}${defaultNote(spec)}`).helpGroup(`${headingOf(spec)}:`);
  const parse = PARSERS[spec.type];
  if (parse) option.argParser<unknown>((text, earlier) => parse(text, earlier as never));
  if (spec.choices) option.choices(spec.choices);
  return option.makeOptionMandatory(spec.required ?? false);
}

function oppositeOf(flag: string): Option {
  const { negate, long = '' } = new Option(flag);
  return new Option(negate ? long.replace('--no-', '--') : long.replace('--', '--no-')).hideHelp();
}

function defaultNote(spec: OptionSpec): string {
  if (spec.default === undefined || spec.type === 'boolean' || spec.inherited) return '';
  return ` (default: ${spec.type === 'duration' ? formatDuration(spec.default) : [spec.default].flat().join(' ')})`;
}

/** `--stdin` becomes one of the filenames. */
export type ParsedOptions<Options extends Schema> = Omit<ValuesOf<Options>, 'stdin'>;

/** The arguments and flags that were given to a command, by option. */
export function readFlags(command: Command, schema: Schema): JsonObject {
  const positionals = [...command.processedArgs];
  const entries = Object.entries(schema).map(([name, { argument, flag }]) => [
    name,
    argument ? positionals.shift() : flag && typedValue(command, flag),
  ]);
  const { stdin, ...given } = Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  // Some CI systems pass the quotes of an empty argument through literally.
  if (given.protectedNamespaces)
    given.protectedNamespaces = given.protectedNamespaces.filter((name: string) => !['', "''", '""'].includes(name));
  return stdin ? { ...given, filenames: [...(given.filenames ?? []), '-'] } : given;
}

/** Commander gives a `--no-` flag the default true, which would pass for the user's choice. */
function typedValue(command: Command, flag: string): unknown {
  const name = new Option(flag).attributeName();
  return command.getOptionValueSource(name) === 'cli' ? command.getOptionValue(name) : undefined;
}

interface InputFlags {
  filenames?: string[];
  kustomize?: string[];
  chart?: string;
  bindings?: (string | JsonObject)[];
}

/** Builds the options that need more than a flag parser. */
export async function withInput<Options extends Schema>(given: JsonObject, schema: Options) {
  if (!('filenames' in schema)) return given as ParsedOptions<Options>;
  const { filenames = [], kustomize, chart, bindings } = given as InputFlags;
  if (filenames.length === 0 && !kustomize && chart === undefined) {
    throw new DavitError('No manifests were given. Pass files or directories with -f, or pipe manifests in with -f -.');
  }
  const parsed = bindings && (await (await import('../manifests/bindings.js')).parseBindings(bindings));
  return { ...(given as ParsedOptions<Options>), filenames: [...new Set(filenames)], ...parsed };
}
