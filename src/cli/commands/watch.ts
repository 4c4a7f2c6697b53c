import type { Command } from 'commander';
import {
  withExamples,
  withInputFlags,
  withRequireVerified,
  withRunFlags,
  withTarget,
  withWaitFlags,
} from '../flags.js';
import { type InputFlags, inputOptions, type RunFlags, type WaitFlags, waitOptions } from '../options.js';

export function addWatch(program: Command): void {
  const command = program
    .command('watch')
    .description('Wait for objects that something else applied, and give the verdict');
  withRunFlags(withRequireVerified(withWaitFlags(withInputFlags(withTarget(command)))));
  withExamples(command, 'kubectl apply -n shop -f manifests/ && davit watch shop production -f manifests/');
  command.action(async (namespace: string, context: string, flags: InputFlags & WaitFlags & RunFlags) => {
    const [{ execute }, { watch }] = await Promise.all([import('../execute.js'), import('../../commands/watch.js')]);
    const options = { ...(await inputOptions(flags)), ...waitOptions(flags) };
    await execute(flags, (hooks) => watch({ ...options, ...hooks, namespace, context }));
  });
}
