import type { Command } from 'commander';
import { addCommand, type OptionsOf } from '../command.js';
import type { Start } from '../execute.js';
import type { Invocation } from '../invocation.js';

export function addDiff(program: Command): void {
  addCommand(program, {
    name: 'diff',
    description: 'Show what deploy would do with the same flags; writes nothing',
    examples: [
      'davit diff shop production -f manifests/',
      'davit diff shop production -f manifests/ --exit-code --output json',
    ],
    action: async (options) => showPlan(options, (await import('../../commands/diff.js')).diff),
  });
}

export function addGlobalDiff(program: Command): void {
  addCommand(program, {
    name: 'global-diff',
    description: 'Show what global-deploy would do with the same flags; writes nothing',
    examples: ['davit global-diff production -f cluster/ --selector app=shop'],
    action: async (options) => showPlan(options, (await import('../../commands/diff.js')).globalDiff),
  });
}

async function showPlan<Options extends OptionsOf<'global-diff'>>(options: Invocation<Options>, start: Start<Options>) {
  const [{ execute }, { diffReporter, wouldChange }] = await Promise.all([
    import('../execute.js'),
    import('../../report/diff.js'),
  ]);
  const printer = () => diffReporter(process.stdout, process.env);
  const result = await execute(options, start, { printer, readOnly: true });
  if (options.exitCode && result.status === 'success' && result.resources.some(wouldChange)) process.exitCode = 2;
}
