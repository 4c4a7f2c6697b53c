import type { Command } from 'commander';
import { addCommand } from '../command.js';

export function addWatch(program: Command): void {
  addCommand(program, {
    name: 'watch',
    description: 'Wait for objects that another tool applied, and say whether they are healthy',
    examples: ['kubectl apply -n shop -f manifests/ && davit watch shop production -f manifests/'],
    async action(options) {
      const [{ execute }, { watch }] = await Promise.all([import('../execute.js'), import('../../commands/watch.js')]);
      await execute(options, watch, { readOnly: true });
    },
  });
}
