import type { Command } from 'commander';
import { DavitError } from '../../model/errors.js';
import type { ObjectRef } from '../../model/object.js';
import { count } from '../../model/text.js';
import { addCommand, type OptionsOf } from '../command.js';
import type { Start } from '../execute.js';
import type { Invocation } from '../invocation.js';

export function addDelete(program: Command): void {
  addCommand(program, {
    name: 'delete',
    description: 'Delete a whole set and its history; shows the plan and asks first',
    examples: [
      'davit delete shop staging',
      'davit delete shop staging --inventory web --dry-run',
      'davit delete "pr-$NUMBER" previews --yes --prune-data',
    ],
    async action(options) {
      const [{ execute }, { deleteSet }, { diffReporter }, { confirm }] = await Promise.all([
        import('../execute.js'),
        import('../../commands/delete.js'),
        import('../../report/diff.js'),
        import('../confirm.js'),
      ]);
      const { stdin, stdout, stderr, env } = process;
      const asks = !options.yes && !options.dryRun && stdin.isTTY && stderr.isTTY && options.output !== 'json';
      // Whoever is asked has to see the plan, even if stdout is redirected.
      const planStream = asks && !stdout.isTTY ? stderr : stdout;
      const manner = { printer: () => diffReporter(planStream, env), dataStream: planStream };
      if (!asks)
        return void (await execute(options, deleteSet, { ...manner, readOnly: options.dryRun || !options.yes }));

      const approved = new Map<string | undefined, ObjectRef[]>();
      const showPlan: Start<typeof options> = async (own, host, target) => {
        const result = await deleteSet({ ...own, dryRun: true }, host);
        approved.set(
          target,
          result.resources.filter(({ action }) => action === 'pruned'),
        );
        return result;
      };
      const plan = await execute(options, showPlan, { ...manner, readOnly: true });
      const { length } = [...approved.values()].flat();
      if (plan.status !== 'success' || length === 0) return;
      if (!(await confirm(`Delete ${count(length, 'object')} from ${placeOf(options)}?`)))
        throw new DavitError('Nothing was deleted.');
      const deleteApproved: Start<typeof options> = (own, host, target) =>
        deleteSet({ ...own, yes: true, approved: approved.get(target) ?? [] }, host);
      await execute(options, deleteApproved, manner);
    },
  });
}

function placeOf({ chosen, ...flags }: Invocation<OptionsOf<'delete'>>): string {
  const targets = chosen?.waves.flat() ?? [];
  if (targets.length > 1) return `the targets ${targets.map(({ name }) => name).join(', ')}`;
  const { global, namespace, context } = targets[0]?.options ?? flags;
  return `${global ? '' : `namespace ${namespace} of `}context ${context}`;
}
