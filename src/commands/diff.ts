import type { Host } from '../engine/host.js';
import { inPhase, runCommand } from '../engine/run.js';
import type { ChangeEvent, ResultEvent } from '../model/events.js';
import { describeRef, refOf } from '../model/object.js';
import type { Written } from '../model/write.js';
import type { DeployOptions } from '../options/options.js';
import { type Change, runs } from '../plan/change.js';
import { WRITE_PHASES } from '../plan/placement.js';
import { outlineOf, wavesOf } from '../plan/plan.js';
import { unifiedDiff } from '../plan/unified-diff.js';
import { load } from '../snapshot/load.js';
import { validate } from '../snapshot/validate.js';

export function diff(options: DeployOptions, host?: Host): Promise<ResultEvent> {
  return runCommand(
    'diff',
    options,
    async (run) => {
      const previews = new Map<Change, Written>();
      const { plan, namespaceLabels } = await inPhase(run, 'validate', async () => {
        const loaded = await load(run);
        const plan = await validate(loaded, (trial) => 'preview' in trial && previews.set(trial.step, trial.preview));
        return { plan, namespaceLabels: loaded.namespaceLabels };
      });
      run.emit({ type: 'plan', phases: outlineOf(plan, run.settings), namespaceLabels });
      for (const { object } of plan.leftovers) {
        run.notice(
          'info',
          `A deploy would first wait for ${describeRef(refOf(object))}, which an earlier one left unfinished.`,
        );
      }

      for (const step of WRITE_PHASES.flatMap((phase) => wavesOf(plan, phase).flat())) {
        const { phase, ref: resource, write } = step;
        const preview = previews.get(step);
        const action = actionOf(step, preview);
        const change: ChangeEvent = {
          type: 'change',
          phase,
          resource,
          action,
          runs: runs(step),
        };
        if (action !== 'unchanged') change.diff = unifiedDiff(write, preview?.object);
        if (change.diff === '' && !change.runs && action !== 'replaced')
          change.message = 'only the record of how it was applied';
        if (step.deferred) change.message = `shown as declared: the server cannot check it yet, since ${step.deferred}`;
        run.ledger.open({ ...resource, phase, action, ...step.manifest.source });
        run.emit(change);
      }
      for (const { object, spared } of plan.prunes) {
        const outcome = spared
          ? { action: 'prune-skipped' as const, reason: spared.guard, message: spared.message }
          : { action: 'pruned' as const };
        run.emit({ type: 'change', phase: 'prune', resource: refOf(object), runs: false, ...outcome });
      }
    },
    host,
  );
}

function actionOf({ intent, write }: Change, preview: Written | undefined): Written['action'] {
  if (intent !== 'write') return intent === 'keep' ? 'unchanged' : 'replaced';
  if (preview) return preview.action;
  if (write.method === 'server-side') return 'serverside-applied';
  if (!write.live) return 'created';
  return write.method.startsWith('replace') ? 'replaced' : 'configured';
}
