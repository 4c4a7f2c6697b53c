import type { Command } from 'commander';
import { SCHEMA } from '../../options/schema.js';
import { addCommand } from '../command.js';

export function addGlobalDeploy(program: Command): void {
  addCommand(program, {
    name: 'global-deploy',
    description: 'Deploy cluster-scoped objects; needs --selector',
    schema: SCHEMA['global-deploy'],
    examples: ['davit global-deploy production -f cluster/ --selector app=shop'],
    async action(options) {
      const [{ execute }, { globalDeploy }] = await Promise.all([
        import('../execute.js'),
        import('../../commands/deploy.js'),
      ]);
      await execute(options, (hooks) => globalDeploy({ ...options, ...hooks }));
    },
  });
}
