import type { Command } from 'commander';
import { withDeployFlags, withExamples, withInventoryFlag, withRunFlags, withTarget } from '../flags.js';
import { type DeployFlags, deployOptions } from '../options.js';

export function addDeploy(program: Command): void {
  const command = program.command('deploy').description('Deploy manifests to a namespace, and say whether it worked');
  withRunFlags(withInventoryFlag(withDeployFlags(withTarget(command))));
  withExamples(
    command,
    'davit deploy shop production -f manifests/',
    'davit deploy shop production -f templates/ --current-sha "$GIT_SHA" --bindings replicas=3',
    'helm template shop ./chart --namespace shop | davit deploy shop production -f -',
  );
  command.action(async (namespace: string, context: string, flags: DeployFlags) => {
    const [{ execute }, { deploy }] = await Promise.all([import('../execute.js'), import('../../commands/deploy.js')]);
    const options = await deployOptions(flags);
    await execute(flags, (hooks) => deploy({ ...options, ...hooks, namespace, context }));
  });
}
