import type { Command } from 'commander';
import type { ChosenTargets } from '../commands/targets/load.js';
import { DavitError } from '../model/errors.js';
import type { SCHEMA } from '../options/schema.js';
import type { Schema, ValuesOf } from '../options/spec.js';
import { CONFIG_FILE, type TARGETS } from '../options/target-schema.js';
import { type ParsedOptions, readFlags, withInput } from './flags.js';

/** With `chosen`, the options themselves are only the flags, and each target has its whole set. */
export type Invocation<Options> = Options & { chosen?: ChosenTargets<Options> };

/** What a command that has parsed its arguments is asked to do. */
export async function readInvocation<Options extends Schema>(
  command: Command,
  name: keyof typeof SCHEMA,
  schema: Options,
): Promise<Invocation<ParsedOptions<Options>>> {
  const given = readFlags(command, schema);
  const { target: names, allTargets, config } = given as ValuesOf<typeof TARGETS>;
  if (!names && !allTargets) {
    if (config !== undefined) throw new DavitError('--config needs --target NAME or --all-targets.');
    return withInput(given, schema);
  }
  if (names && allTargets) throw new DavitError('Give either --target or --all-targets, not both.');
  const { namespace, context, ...flags } = given;
  if (namespace || context) throw new DavitError('A target has its own namespace and context. Remove those flags.');

  const { loadTargets } = await import('../commands/targets/load.js');
  const chosen = await loadTargets(config ?? CONFIG_FILE, { command: name, names, flags }, (options) =>
    withInput(options, schema),
  );
  return { ...(given as ParsedOptions<Options>), chosen };
}
