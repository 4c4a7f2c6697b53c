import type { Command } from 'commander';
import { addCommand } from '../command.js';

export function addDeploy(program: Command): void {
  addCommand(program, {
    name: 'deploy',
    description: 'Deploy manifests to a namespace, and say whether it worked',
    examples: [
      'davit deploy shop production -f manifests/',
      'davit deploy --target staging',
      'davit deploy shop production -f templates/ --current-sha "$GIT_SHA" --bindings replicas=3',
      'davit deploy shop production --chart ./chart --release shop --values production.yaml',
    ],
    async action(options) {
      const [{ execute }, { deploy }] = await Promise.all([
        import('../execute.js'),
        import('../../commands/deploy.js'),
      ]);
      await execute(options, deploy);
    },
  });
}

export function addGlobalDeploy(program: Command): void {
  addCommand(program, {
    name: 'global-deploy',
    description: 'Deploy cluster-scoped objects; needs --selector',
    examples: ['davit global-deploy production -f cluster/ --selector app=shop'],
    async action(options) {
      const [{ execute }, { globalDeploy }] = await Promise.all([
        import('../execute.js'),
        import('../../commands/deploy.js'),
      ]);
      await execute(options, globalDeploy);
    },
  });
}
