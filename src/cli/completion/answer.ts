import { homedir } from 'node:os';
import type { Command } from 'commander';
import { contextNames, targetNames } from '../../commands/names.js';
import { takesPath } from '../../options/config-keys.js';
import { CONFIG_FILE } from '../../options/target-schema.js';
import { oneLine } from '../../report/plain-text.js';
import { type Given, locate } from './position.js';
import type { Candidate, Shell } from './shells.js';

/** The shell completes paths itself. */
type Completions = Candidate[] | 'files' | 'directories';

/** What davit prints for a shell's script. It is empty if there is nothing to offer. */
export async function answer(program: Command, shell: Shell, typed: string[]): Promise<string> {
  const found = await complete(program, shell.words(typed));
  if (typeof found === 'string') return `${found}\n`;
  // A line break or an escape sequence in a name would not stay text.
  const printable = found.filter(({ word }) => word !== '' && word === oneLine(word));
  const lines = shell.lines(printable, typed);
  return lines.length > 0 ? `words\n${lines.join('\n')}\n` : '';
}

async function complete(program: Command, words: string[]): Promise<Completions> {
  const position = locate(program, words);
  const help = program.createHelp();
  switch (position.kind) {
    case 'commands':
      return help.visibleCommands(position.command).map((it) => ({ word: it.name(), description: it.description() }));
    case 'flags':
      return help.visibleOptions(position.command).map(({ long = '', description }) => ({ word: long, description }));
    case 'argument': {
      const { argument, given } = position;
      const found = argument.argChoices ?? (await valuesOf(`<${argument.name()}>`, given));
      return typeof found === 'string' ? found : found.map((word) => ({ word }));
    }
    case 'value': {
      const { option, prefix, given } = position;
      const found = option.argChoices ?? (await valuesOf(option.flags, given));
      return typeof found === 'string' ? found : found.map((word) => ({ word: prefix + word }));
    }
    case 'nothing':
      return [];
  }
}

/** `syntax` is that of the help, such as `--config <path>` or `<context>`. */
async function valuesOf(syntax: string, given: Given): Promise<string[] | 'files' | 'directories'> {
  const path = (flag: string) => given.get(flag)?.replace(/^~(?=\/)/, homedir);
  if (syntax.includes('<context>')) return contextNames(path('--kubeconfig'));
  if (syntax.startsWith('--target ')) return targetNames(path('--config') ?? CONFIG_FILE);
  if (syntax.includes('<dir')) return 'directories';
  return takesPath({ type: 'string', flag: syntax }) || syntax.startsWith('--chart ') ? 'files' : [];
}
