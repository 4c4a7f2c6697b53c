import type { Command } from 'commander';
import { addCommand } from '../command.js';

export function addRollback(program: Command): void {
  addCommand(program, {
    name: 'rollback',
    description: 'Deploy an earlier release again, without running its tasks',
    examples: [
      'davit rollback shop production',
      'davit rollback shop production --to 12 --dry-run',
      'davit rollback shop production --inventory web --keep-secrets',
    ],
    async action(options, command) {
      if (options.to !== undefined && (options.chosen?.waves.flat().length ?? 0) > 1)
        command.error('error: each target numbers its own releases, so --to takes one --target');
      const [{ execute }, { rollback }, { diffReporter }] = await Promise.all([
        import('../execute.js'),
        import('../../commands/rollback.js'),
        import('../../report/diff.js'),
      ]);
      const printer = () => diffReporter(process.stdout, process.env);
      await execute(options, rollback, { printer, readOnly: options.dryRun });
    },
  });
}
