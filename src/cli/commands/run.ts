import type { Command } from 'commander';
import { withExamples, withRunFlags, withTarget, withWaitFlags } from '../flags.js';
import { type RunFlags, type WaitFlags, waitOptions } from '../options.js';
import { type Pairs, pairs } from '../pairs.js';

interface Flags extends WaitFlags, RunFlags {
  template: string;
  command?: string[];
  arguments?: string;
  envVars?: Pairs;
  verifyResult: boolean;
}

export function addRun(program: Command): void {
  const command = withTarget(program.command('run').description('Run one task from a PodTemplate, and show its log'))
    .argument('[words...]', 'after --, the whole command line of the task-runner container')
    .optionsGroup('Task:')
    .requiredOption('-f, --template <name>', 'a PodTemplate in the namespace, with a container named task-runner')
    .option('--command <word...>', "replaces that container's command")
    .option('--arguments <text>', 'replaces its args; split at whitespace')
    .option('--env-vars <pairs>', 'A=1,B=2: added to its environment', pairs);
  withRunFlags(withWaitFlags(command).option('--no-verify-result', 'return once the Pod is created'));
  withExamples(
    command,
    "davit run shop production --template console -- sh -c 'rake db:seed && echo done'",
    'davit run shop production --template console --command rake --arguments db:seed --env-vars VERBOSE=1',
  );
  command.action(async (namespace: string, context: string, words: string[], flags: Flags) => {
    if (words.length > 0 && flags.command)
      command.error('error: give the command either after -- or with --command, not both');
    const [{ execute }, { runTask }] = await Promise.all([
      import('../execute.js'),
      import('../../commands/run-task.js'),
    ]);
    const overrides = {
      command: words.length > 0 ? words : flags.command,
      // A whole command line must not get the template's args appended.
      args: flags.arguments?.split(/\s+/).filter(Boolean) ?? (words.length > 0 ? [] : undefined),
      env: Object.entries(flags.envVars ?? {}).map(([name, value]) => ({ name, value })),
    };
    await execute(flags, (hooks) =>
      runTask({ ...flags, ...overrides, ...waitOptions(flags), ...hooks, namespace, context }),
    );
  });
}
