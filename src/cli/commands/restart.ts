import type { Command } from 'commander';
import { addCommand } from '../command.js';

export function addRestart(program: Command): void {
  addCommand(program, {
    name: 'restart',
    description: 'Replace the pods of workloads, and wait for the new ones',
    examples: [
      'davit restart shop production --deployments web worker',
      'davit restart shop production --selector tier=web',
    ],
    async action(options) {
      const [{ execute }, { restart }] = await Promise.all([
        import('../execute.js'),
        import('../../commands/restart.js'),
      ]);
      await execute(options, restart);
    },
  });
}
