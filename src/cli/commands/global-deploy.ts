import type { Command } from 'commander';
import { withDeployFlags, withExamples, withRunFlags } from '../flags.js';
import { type DeployFlags, deployOptions } from '../options.js';

export function addGlobalDeploy(program: Command): void {
  const command = program.command('global-deploy').description('Deploy cluster-scoped objects; needs --selector');
  withRunFlags(withDeployFlags(command.argument('<context>', 'the context of the kubeconfig')));
  withExamples(command, 'davit global-deploy production -f cluster/ --selector app=shop');
  command.action(async (context: string, flags: DeployFlags) => {
    const [{ execute }, { globalDeploy }] = await Promise.all([
      import('../execute.js'),
      import('../../commands/deploy.js'),
    ]);
    const options = await deployOptions(flags);
    await execute(flags, (hooks) => globalDeploy({ ...options, ...hooks, context }));
  });
}
