import type { Command } from 'commander';
import { SCHEMA } from '../../options/schema.js';
import { addCommand } from '../command.js';

export function addDeploy(program: Command): void {
  addCommand(program, {
    name: 'deploy',
    description: 'Deploy manifests to a namespace, and say whether it worked',
    schema: SCHEMA.deploy,
    examples: [
      'davit deploy shop production -f manifests/',
      'davit deploy shop production -f templates/ --current-sha "$GIT_SHA" --bindings replicas=3',
      'davit deploy shop production --chart ./chart --release shop --values production.yaml',
    ],
    async action(options) {
      const [{ execute }, { deploy }] = await Promise.all([
        import('../execute.js'),
        import('../../commands/deploy.js'),
      ]);
      await execute(options, (hooks) => deploy({ ...options, ...hooks }));
    },
  });
}
