import type { Run } from '../engine/run.js';
import { isDiff } from '../model/commands.js';
import type { ChangeEvent, NotCompared } from '../model/events.js';
import { describeRef, refKey, refOf } from '../model/object.js';
import { listSome } from '../model/text.js';
import type { Written } from '../model/write.js';
import { readLiveDirectives } from '../plan/annotations.js';
import { describeStep } from '../plan/canary/shares.js';
import { temporariesOf } from '../plan/canary/stages.js';
import { type ResourceChange, startsTask } from '../plan/change.js';
import { compareOrder, placementOf } from '../plan/placement.js';
import type { Notice, Plan } from '../plan/plan.js';
import { predictLocally } from '../plan/predict.js';
import { phasesOf } from '../plan/stages.js';
import { unifiedDiff } from '../plan/unified-diff.js';
import { runsToCompletion } from '../workloads/tasks.js';
import type { Validated } from './prepare/validate.js';

const UNCOMPARED = {
  declared: 'this account may not read it',
  encrypted: 'this account may not read the key that decrypts it',
  left: 'it has left the input and may be pruned, but could not be read',
};

/** Emits a plan instead of running it. */
export function preview(
  run: Run,
  { plan, snapshot, manifests }: Pick<Validated, 'plan' | 'snapshot'> & Partial<Validated>,
  namespaceLabels: Record<string, string>,
  hints: readonly Notice[] = [],
): void {
  run.emit({ type: 'plan', phases: phasesOf(plan), namespaceLabels });
  const command = isDiff(run.command) ? 'deploy' : run.command;
  for (const { object } of plan.unfinishedTasks) {
    const task = describeRef(refOf(object));
    run.notice('info', `A ${command} would first wait for ${task}, which an earlier deploy left unfinished.`);
  }
  const leftovers = listSome(plan.leftovers.map(({ object }) => describeRef(refOf(object))));
  if (leftovers)
    run.notice(
      'info',
      `A ${command} would first remove these objects of a canary, unless its deploy is still running: ${leftovers}.`,
    );
  for (const { level, ...hint } of hints) run.notice(level, hint);

  const ordered = plan.changes.toSorted(compareOrder);
  const afterCanary = ordered.find(({ phase }) => phase !== 'predeploy');
  for (const change of ordered) {
    if (change === afterCanary) previewCanary(run, plan);
    const { phase, ref: resource, write, deferred, restart } = change;
    const dryRun = snapshot.dryRuns[refKey(resource)];
    const predicted = dryRun?.state === 'accepted' ? dryRun.written : undefined;
    const local = run.settings.serverValidation ? undefined : predictLocally(change, run.settings.fieldManager);
    const action = actionOf(change, predicted);
    const event: ChangeEvent = { type: 'change', phase, resource, action, runs: startsTask(change) };
    const secrets = manifests?.get(refKey(resource))?.secrets;
    if (action !== 'unchanged') event.diff = unifiedDiff(write, predicted?.object ?? local, secrets);
    if (event.diff === '' && !event.runs && action !== 'replaced')
      event.message = 'only the metadata about how it was applied';
    if (deferred)
      event.message = `${local ? 'predicted' : 'shown as declared,'} without the server's check, since ${deferred}`;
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
  if (plan.notCompared) previewUncompared(run, plan.notCompared, manifests);
}

function previewUncompared({ emit, journal }: Run, notCompared: NotCompared, manifests?: Validated['manifests']): void {
  for (const resource of notCompared.objects) {
    const manifest = manifests?.get(refKey(resource));
    const phase = manifest ? placementOf(manifest.object, readLiveDirectives(manifest.object)).phase : 'prune';
    const why = UNCOMPARED[manifest ? (manifest.isEncrypted ? 'encrypted' : 'declared') : 'left'];
    const outcome = { phase, action: 'not-compared' } as const;
    journal.append({ type: 'planned', resource: { ...resource, ...outcome, ...manifest?.source } });
    emit({ type: 'change', resource, ...outcome, runs: false, message: why });
  }
  journal.append({ type: 'reported', fields: { notCompared } });
}

function previewCanary({ emit, journal }: Run, { stages }: Plan): void {
  for (const stage of stages) {
    if (stage.type !== 'start-canary' && stage.type !== 'canary-step') continue;
    if (stage.type === 'canary-step') emit({ type: 'canary', state: 'planned', ...describeStep(stage) });
    for (const { object, source } of temporariesOf(stage)) {
      const [resource, outcome] = [refOf(object), { phase: stage.phase, action: 'created', temporary: true } as const];
      journal.append({ type: 'planned', resource: { ...resource, ...outcome, ...source } });
      emit({ type: 'change', resource, ...outcome, runs: runsToCompletion(object) });
    }
  }
}

function actionOf({ action, write: { method } }: ResourceChange, predicted: Written | undefined): Written['action'] {
  if (action === 'keep') return 'unchanged';
  if (action === 'recreate') return 'replaced';
  if (predicted) return predicted.action;
  if (method === 'server-side') return 'serverside-applied';
  if (action === 'create') return 'created';
  return method === 'replace' ? 'replaced' : 'configured';
}
