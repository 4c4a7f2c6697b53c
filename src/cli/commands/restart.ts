import type { Command } from 'commander';
import type { RestartOptions } from '../../commands/restart.js';
import { withExamples, withRunFlags, withTarget, withWaitFlags } from '../flags.js';
import { type RunFlags, type WaitFlags, waitOptions } from '../options.js';

export function addRestart(program: Command): void {
  const command = withTarget(
    program.command('restart').description('Replace the pods of workloads, and wait for the new ones'),
  )
    .optionsGroup('Targets (by default, those annotated shipit.shopify.io/restart):')
    .option('--deployments <name...>', 'Deployments to restart')
    .option('--statefulsets <name...>', 'StatefulSets to restart')
    .option('--daemonsets <name...>', 'DaemonSets to restart')
    .option('--selector <labels>', 'k=v[,k=v]: only the annotated workloads that have these labels');
  withRunFlags(withWaitFlags(command).option('--no-verify-result', 'do not wait for the rollout'));
  withExamples(
    command,
    'davit restart shop production --deployments web worker',
    'davit restart shop production --selector tier=web',
  );
  command.action(async (namespace: string, context: string, flags: Partial<RestartOptions> & WaitFlags & RunFlags) => {
    const [{ execute }, { restart }] = await Promise.all([
      import('../execute.js'),
      import('../../commands/restart.js'),
    ]);
    await execute(flags, (hooks) => restart({ ...flags, ...waitOptions(flags), ...hooks, namespace, context }));
  });
}
