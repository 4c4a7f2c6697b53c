import type { Command } from 'commander';
import { withDeployFlags, withExamples, withInventoryFlag, withRunFlags, withTarget } from '../flags.js';
import { type DeployFlags, deployOptions } from '../options.js';

export function addDiff(program: Command): void {
  const command = program.command('diff').description('Show what deploy would do with the same flags; writes nothing');
  withRunFlags(withInventoryFlag(withDeployFlags(withTarget(command)))).option(
    '--exit-code',
    'exit 2 if something would change',
  );
  withExamples(
    command,
    'davit diff shop production -f manifests/',
    'davit diff shop production -f manifests/ --exit-code --output json',
  );
  command.action(async (namespace: string, context: string, flags: DeployFlags & { exitCode?: boolean }) => {
    const [{ execute }, { diff }, { diffReporter, wouldChange }] = await Promise.all([
      import('../execute.js'),
      import('../../commands/diff.js'),
      import('../../report/diff.js'),
    ]);
    const options = await deployOptions(flags);
    const printer = flags.output === 'json' ? undefined : diffReporter(process.stdout, process.env);
    const result = await execute(flags, (hooks) => diff({ ...options, ...hooks, namespace, context }), printer);
    if (flags.exitCode && result.status === 'success' && result.resources.some(wouldChange)) process.exitCode = 2;
  });
}
