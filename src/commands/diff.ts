import type { Host } from '../engine/host.js';
import { inPhase, runCommand } from '../engine/run.js';
import type { ChangeEvent, ResultEvent } from '../model/events.js';
import { describeRef, refKey, refOf } from '../model/object.js';
import type { Written } from '../model/write.js';
import type { DeployOptions } from '../options/options.js';
import { type ResourceChange, startsTask } from '../plan/change.js';
import { compareOrder } from '../plan/placement.js';
import { phasesOf } from '../plan/stages.js';
import { trafficHints } from '../plan/traffic.js';
import { unifiedDiff } from '../plan/unified-diff.js';
import { load } from './prepare/load.js';
import { validate } from './prepare/validate.js';

/** Builds the same plan as `deploy`, and emits it instead of running it. */
export function diff(options: DeployOptions, host?: Host): Promise<ResultEvent> {
  return runCommand(
    'diff',
    options,
    async (run) => {
      const { plan, snapshot, namespaceLabels } = await inPhase(run, 'validate', async () => {
        const loaded = await load(run);
        return { ...(await validate(loaded)), namespaceLabels: loaded.namespaceLabels };
      });
      run.emit({ type: 'plan', phases: phasesOf(plan), namespaceLabels });
      for (const { object } of plan.unfinishedTasks) {
        run.notice(
          'info',
          `A deploy would first wait for ${describeRef(refOf(object))}, which an earlier one left unfinished.`,
        );
      }

      for (const { level, ...hint } of trafficHints(plan.changes)) run.notice(level, hint);

      for (const change of plan.changes.toSorted(compareOrder)) {
        const { phase, ref: resource, write, deferred, restart } = change;
        const dryRun = snapshot.dryRuns[refKey(resource)];
        const preview = dryRun?.state === 'accepted' ? dryRun.written : undefined;
        const action = actionOf(change, preview);
        const event: ChangeEvent = { type: 'change', phase, resource, action, runs: startsTask(change) };
        if (action !== 'unchanged') event.diff = unifiedDiff(write, preview?.object);
        if (event.diff === '' && !event.runs && action !== 'replaced')
          event.message = 'only the metadata about how it was applied';
        if (deferred) event.message = `shown as declared, without the server's check, since ${deferred}`;
        if (restart) Object.assign(event, { reason: 'ConfigChanged', message: restart });
        run.journal.append({ type: 'planned', resource: { ...resource, phase, action, ...change.source } });
        run.emit(event);
      }
      for (const { object, skip } of plan.prunes) {
        const outcome = skip
          ? { action: 'prune-skipped' as const, reason: skip.guard, message: skip.message }
          : { action: 'pruned' as const };
        run.emit({ type: 'change', phase: 'prune', resource: refOf(object), runs: false, ...outcome });
      }
    },
    host,
  );
}

function actionOf({ action, write: { method } }: ResourceChange, preview: Written | undefined): Written['action'] {
  if (action === 'keep') return 'unchanged';
  if (action === 'recreate') return 'replaced';
  if (preview) return preview.action;
  if (method === 'server-side') return 'serverside-applied';
  if (action === 'create') return 'created';
  return method === 'replace' ? 'replaced' : 'configured';
}
