import type { Command } from 'commander';
import { addCommand } from '../command.js';

export function addHistory(program: Command): void {
  addCommand(program, {
    name: 'history',
    description: 'List the releases: who deployed what, when, and whether it worked',
    examples: [
      'davit history shop production',
      'davit history shop production --inventory web',
      "davit history shop production --output json | jq '.releases // empty'",
    ],
    async action(options) {
      const [{ execute }, { history }, { pageReporter }, { historyRows }] = await Promise.all([
        import('../execute.js'),
        import('../../commands/history.js'),
        import('../../report/releases/page.js'),
        import('../../report/releases/history.js'),
      ]);
      const printer = () => pageReporter(historyRows, process.stdout, process.env);
      await execute(options, history, { printer, quiet: true, readOnly: true });
    },
  });
}
