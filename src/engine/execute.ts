// The one executor. Every command that writes or waits hands its plan to `execute`.
import { problemsOf, ROLLBACK_FAILED } from '../model/errors.js';
import type { Phase } from '../model/events.js';
import { withResolved } from '../plan/late-kinds.js';
import type { Stage } from '../plan/plan.js';
import { removeTemporaries } from './canary/remove.js';
import type { ExecutionContext } from './context.js';
import { resolvedChanges } from './journal.js';
import { Halted, inPhase } from './run.js';
import { apply } from './stages/apply.js';
import { awaitBackends } from './stages/await-backends.js';
import { awaitKinds } from './stages/await-kinds.js';
import { canaryStep, endCanary, startCanary } from './stages/canary.js';
import { confirm } from './stages/confirm.js';
import { deleteHooks } from './stages/delete-hooks.js';
import { drain } from './stages/drain.js';
import { forget } from './stages/forget.js';
import { handOver, retire } from './stages/helm.js';
import { prune } from './stages/prune.js';
import { record } from './stages/record.js';
import { replacePods } from './stages/replace-pods.js';
import { confirmTasks, wait, waitForStability } from './stages/wait.js';
import { waitIfReady } from './stages/wait-if-ready.js';
import { planUndoing } from './undo.js';

/** Runs the stages in order, and stops at the first that fails. */
export async function execute(context: ExecutionContext): Promise<void> {
  const { plan, signal } = context;
  const groups = byPhase(plan.stages);
  for (const [index, { phase, stages }] of groups.entries()) {
    try {
      if (phase) await inPhase(context, phase, () => runPhase(context, phase, stages));
      else for (const stage of stages) await runResolved(context, stage);
    } catch (error) {
      if (!signal.aborted) await removeTemporaries(context);
      const remaining = groups.slice(index).flatMap((group) => group.stages);
      for (const stage of remaining)
        if (stage.type === 'delete-hooks' && !signal.aborted) await deleteHooks(context, stage, true);
      if (plan.rollbackOnFailure && phase && !signal.aborted) await rollBack(context, phase, error);
      throw error;
    }
  }
}

async function runPhase(context: ExecutionContext, phase: Phase, stages: readonly Stage[]): Promise<void> {
  try {
    for (const stage of stages) {
      await runResolved(context, stage);
      // A stage may take long, and the next must not begin after a task that passed early has been seen to fail.
      await confirmTasks(context, phase, 'changed');
    }
  } catch (error) {
    // The failure is reported as it is. A task that turns out to have failed too has its own verdict.
    if (!context.signal.aborted) await context.waiter.confirmTasks(phase, 'all');
    throw error;
  }
}

function runResolved(context: ExecutionContext, stage: Stage): Promise<void> {
  return runStage(context, withResolved(stage, resolvedChanges(context.journal.entries)));
}

export function runStage(context: ExecutionContext, stage: Stage): Promise<void> {
  switch (stage.type) {
    case 'record':
      return record(context, stage);
    case 'apply':
      return apply(context, stage);
    case 'start-canary':
      return startCanary(context, stage);
    case 'canary-step':
      return canaryStep(context, stage);
    case 'end-canary':
      return endCanary(context, stage);
    case 'await-backends':
      return awaitBackends(context, stage);
    case 'await-kinds':
      return awaitKinds(context, stage);
    case 'wait':
      return wait(context, stage);
    case 'confirm-tasks':
      return confirmTasks(context, stage.phase, 'all');
    case 'wait-if-ready':
      return waitIfReady(context, stage);
    case 'stability':
      return waitForStability(context, stage);
    case 'confirm':
      return confirm(context, stage);
    case 'drain':
      return drain(context, stage);
    case 'replace-pods':
      return replacePods(context, stage);
    case 'prune':
      return prune(context, stage);
    case 'delete-hooks':
      return deleteHooks(context, stage);
    case 'hand-over':
      return handOver(context, stage);
    case 'retire':
      return retire(context, stage);
    case 'forget':
      return forget(context, stage);
  }
}

/** Groups consecutive stages that are reported in the same phase. */
function byPhase(stages: readonly Stage[]): { phase?: Phase; stages: Stage[] }[] {
  const groups: { phase?: Phase; stages: Stage[] }[] = [];
  for (const stage of stages) {
    const last = groups.at(-1);
    if (last && last.phase === stage.phase) last.stages.push(stage);
    else groups.push({ phase: stage.phase, stages: [stage] });
  }
  return groups;
}

/** It goes on after a failed stage, to restore as much as it can. */
async function rollBack(failed: ExecutionContext, phase: Phase, cause: unknown): Promise<void> {
  const { journal, signal } = failed;
  const { plan, revision } = (await planUndoing(failed, phase, cause)) ?? {};
  for (const { level, ...notice } of plan?.notices ?? []) failed.notice(level, notice);
  if (!plan?.stages.length) return;

  const context = { ...failed, plan, manifests: undefined };
  let hasFailed = false;
  context.emit({ type: 'phase', phase: 'rollback', state: 'started' });
  for (const stage of plan.stages) {
    await runStage(context, stage).catch((error: unknown) => {
      signal.throwIfAborted();
      hasFailed = true;
      const causes = error instanceof Halted ? [...error.causes, ...error.undecided] : problemsOf(error);
      const problems = causes.map((cause) => ({ ...cause, message: ROLLBACK_FAILED + cause.message }));
      journal.append({ type: 'rollback-failed', problems });
    });
  }
  if (revision !== undefined && !hasFailed) journal.append({ type: 'restored', revision });
  context.emit({ type: 'phase', phase: 'rollback', state: hasFailed ? 'failed' : 'succeeded' });
}
