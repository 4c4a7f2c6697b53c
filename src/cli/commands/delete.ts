import type { Command } from 'commander';
import { DavitError } from '../../model/errors.js';
import type { ObjectRef } from '../../model/object.js';
import { count } from '../../model/text.js';
import type { DeleteOptions } from '../../options/release-options.js';
import { SCHEMA } from '../../options/schema.js';
import { addCommand } from '../command.js';

export function addDelete(program: Command): void {
  addCommand(program, {
    name: 'delete',
    description: 'Delete a whole set and its history; shows the plan and asks first',
    schema: SCHEMA.delete,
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
      const run = (more: Partial<DeleteOptions> & { approved?: ObjectRef[] } = {}) =>
        execute(options, (hooks) => deleteSet({ ...options, ...more, ...hooks }), {
          printer: diffReporter(planStream, env),
        });
      if (!asks) return void (await run());

      const plan = await run({ dryRun: true });
      const approved = plan.resources
        .filter(({ action }) => action === 'pruned')
        .map(({ group, kind, namespace, name }) => ({ group, kind, namespace, name }));
      if (plan.status !== 'success' || approved.length === 0) return;
      const place = options.global ? '' : `namespace ${options.namespace} of `;
      const question = `Delete ${count(approved.length, 'object')} from ${place}context ${options.context}?`;
      if (!(await confirm(question))) throw new DavitError('Nothing was deleted.');
      await run({ yes: true, approved });
    },
  });
}
