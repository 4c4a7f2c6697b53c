import type { Command } from 'commander';
import type { Schema } from '../options/spec.js';
import { addFlags, type ParsedOptions, readOptions } from './flags.js';

interface Definition<Options extends Schema> {
  name: string;
  description: string;
  schema: Options;
  examples: string[];
  /** It imports the engine itself, so that `--help` does not load it. */
  action(options: ParsedOptions<Options>, command: Command): Promise<void>;
}

export function addCommand<Options extends Schema>(parent: Command, definition: Definition<Options>): void {
  const { name, description, schema, examples, action } = definition;
  const command = addFlags(parent.command(name).description(description), schema);
  addExamples(command, examples).action(async () => action(await readOptions(command, schema), command));
}

export function addExamples(command: Command, examples: string[]): Command {
  return command.addHelpText('after', `\nExamples:\n${examples.map((example) => `  ${example}`).join('\n')}`);
}
