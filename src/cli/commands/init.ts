import { resolve } from 'node:path';
import type { Command } from 'commander';
import type { Project } from '../../commands/init/init.js';
import { CONFIG_FILE } from '../../options/target-schema.js';
import { addExamples } from '../command.js';
import { printData } from '../print.js';
import { escapeWord } from '../shell-words.js';

/** Defined by the bundler, as JSON. */
declare const DAVIT_STARTER: string;

export function addInit(program: Command): void {
  const command = program
    .command('init')
    .description(`Write a starter application and its ${CONFIG_FILE}`)
    .usage('[directory] [options]')
    .argument('[directory]', "where to write; its name is the application's. Nothing is overwritten (default: .)")
    .option(
      '--context <context>',
      'the context of the target staging (default: the current one, unless it looks like production)',
    );
  addExamples(command, ['davit init shop', 'davit init --context kind-kind']).action(
    async (directory: string = '.', { context }: { context?: string }) => {
      const [{ init }, { plainText }] = await Promise.all([
        import('../../commands/init/init.js'),
        import('../../report/plain-text.js'),
      ]);
      const project = await init({ directory, context }, JSON.parse(DAVIT_STARTER));
      await printData(plainText(describe(project, directory)));
    },
  );
}

function describe({ name, staging, entries }: Project, directory: string): string {
  const isHere = resolve(directory) === process.cwd();
  const target =
    staging.context === undefined
      ? `staging has no context yet, because ${staging.reason}. Set one in ${CONFIG_FILE}.`
      : `staging is the namespace ${name}-staging of the context ${staging.context} (${staging.server ?? 'no server'}).
Check that this is a cluster to try things on.`;
  const next = [
    ...(isHere ? [] : [`cd ${escapeWord(directory.replace(/^-/, './-'))}`]),
    'davit diff --target staging',
    'davit deploy --target staging',
  ];
  return `Wrote ${entries.join(', ')}${isHere ? '' : ` in ${directory}`}.

The target ${target}
The target production has no context yet. Set one in ${CONFIG_FILE} when you need it.

Next:
${next.map((line) => `  ${line}\n`).join('')}`;
}
