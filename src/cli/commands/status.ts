import type { Command } from 'commander';
import { addCommand } from '../command.js';

export function addStatus(program: Command): void {
  addCommand(program, {
    name: 'status',
    description: 'Show the current release, its health and its drift; does not wait',
    examples: ['davit status shop production', 'davit status shop production --inventory web --exit-code'],
    async action(options) {
      const [{ execute }, { status }, { pageReporter }, { statusRows }] = await Promise.all([
        import('../execute.js'),
        import('../../commands/status.js'),
        import('../../report/releases/page.js'),
        import('../../report/releases/status.js'),
      ]);
      const printer = () => pageReporter(statusRows, process.stdout, process.env);
      const result = await execute(options, status, { printer, quiet: true, readOnly: true });
      const hasDrifted = result.resources.some(({ drift }) => drift === 'changed' || drift === 'missing');
      if (options.exitCode && result.status === 'success' && hasDrifted) process.exitCode = 2;
    },
  });
}
