import type { Command } from 'commander';
import { SCHEMA } from '../../options/schema.js';
import { addCommand } from '../command.js';

export function addRollback(program: Command): void {
  addCommand(program, {
    name: 'rollback',
    description: 'Deploy an earlier release again, without running its tasks',
    schema: SCHEMA.rollback,
    examples: [
      'davit rollback shop production',
      'davit rollback shop production --to 12 --dry-run',
      'davit rollback shop production --inventory web --keep-secrets',
    ],
    async action(options) {
      const [{ execute }, { rollback }, { diffReporter }] = await Promise.all([
        import('../execute.js'),
        import('../../commands/rollback.js'),
        import('../../report/diff.js'),
      ]);
      const printer = diffReporter(process.stdout, process.env);
      await execute(options, (hooks) => rollback({ ...options, ...hooks }), { printer });
    },
  });
}
