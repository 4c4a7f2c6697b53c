import type { Command } from 'commander';
import { SCHEMA } from '../../options/schema.js';
import { addCommand } from '../command.js';

export function addDiff(program: Command): void {
  addCommand(program, {
    name: 'diff',
    description: 'Show what deploy would do with the same flags; writes nothing',
    schema: SCHEMA.diff,
    examples: [
      'davit diff shop production -f manifests/',
      'davit diff shop production -f manifests/ --exit-code --output json',
    ],
    async action(options) {
      const [{ execute }, { diff }, { diffReporter, wouldChange }] = await Promise.all([
        import('../execute.js'),
        import('../../commands/diff.js'),
        import('../../report/diff.js'),
      ]);
      const printer = diffReporter(process.stdout, process.env);
      const result = await execute(options, (hooks) => diff({ ...options, ...hooks }), { printer });
      if (options.exitCode && result.status === 'success' && result.resources.some(wouldChange)) process.exitCode = 2;
    },
  });
}
