import type { Command } from 'commander';
import { SCHEMA } from '../options/schema.js';
import { addFlags, type ParsedOptions } from './flags.js';
import { type Invocation, readInvocation } from './invocation.js';
import { parseRootCertificatesEarly } from './node-20.js';
import { usageOf } from './usage.js';

type Name = keyof typeof SCHEMA;

export type OptionsOf<Command extends Name> = ParsedOptions<(typeof SCHEMA)[Command]>;

interface Definition<Own extends Name> {
  /** For a subcommand, with its parent's. */
  name: Own;
  description: string;
  examples: string[];
  /** Runs once the command line is parsed, before any file that it names is read. */
  before?(command: Command): Promise<void>;
  /** It imports the engine itself, so that `--help` does not load it. */
  action(invocation: Invocation<OptionsOf<Own>>, command: Command): Promise<void>;
}

export function addCommand<Own extends Name>(parent: Command, definition: Definition<Own>): void {
  const { name, description, examples, before, action } = definition;
  const schema = SCHEMA[name];
  const command = addFlags(parent.command(name.replace(/.* /, '')).description(description), schema);
  command.usage(usageOf(command));
  addExamples(command, examples).action(async () => {
    // It only saves time, so it may fail.
    if ('kubeconfig' in schema) await parseRootCertificatesEarly().catch(() => {});
    await before?.(command);
    await action(await readInvocation(command, name, schema), command);
  });
}

export function addExamples(command: Command, examples: string[]): Command {
  return command.addHelpText('after', `\nExamples:\n${examples.map((example) => `  ${example}`).join('\n')}`);
}
