import type { Command } from 'commander';
import { addCommand } from '../command.js';

export function addRun(program: Command): void {
  addCommand(program, {
    name: 'run',
    description: 'Run one task from a PodTemplate, and show its log',
    examples: [
      "davit run shop production --template console -- sh -c 'rake db:seed && echo done'",
      'davit run shop production --template console --command rake --arguments db:seed --env-vars VERBOSE=1',
    ],
    async action({ words = [], ...options }, command) {
      if (words.length > 0 && options.command)
        command.error('error: give the command either after -- or with --command, not both');
      const [{ execute }, { runTask }] = await Promise.all([
        import('../execute.js'),
        import('../../commands/run-task.js'),
      ]);
      const overrides = {
        command: words.length > 0 ? words : options.command,
        // The words after -- are a whole command line, so the template's args must not be appended.
        args: options.arguments?.split(/\s+/).filter(Boolean) ?? (words.length > 0 ? [] : undefined),
        env: Object.entries(options.envVars ?? {}).map(([name, value]) => ({ name, value })),
      };
      await execute(options, (own, host) => runTask({ ...own, ...overrides }, host));
    },
  });
}
