// Deletes the hooks that this deploy wrote, as their deletion policies ask.
import { messageOf } from '../../model/errors.js';
import { refKey, refOf } from '../../model/object.js';
import { finishedRunGuard } from '../../plan/guards/tasks.js';
import type { Change, DeleteHooksStage } from '../../plan/plan.js';
import type { ExecutionContext } from '../context.js';
import { deleteObject } from '../delete-gate.js';
import { type AppliedEntry, appliedObjects } from '../journal.js';
import { resultOf } from '../result.js';
import { deleteTask } from '../tasks.js';
import { guardAgain } from './guard-again.js';

/** It also runs after an earlier stage has failed, and then no second run is coming. */
export async function deleteHooks(context: ExecutionContext, stage: DeleteHooksStage, hasFailed = false) {
  const { entries } = context.journal;
  const applied = appliedObjects(entries);
  const verdicts = new Map(resultOf(entries).resources.map((result) => [refKey(result), result.verdict]));
  const due: AppliedEntry[] = [];

  for (const { ref, on, runsAgain } of stage.hooks) {
    const entry = applied.get(refKey(ref));
    if (!entry) continue;
    const verdict = entry.judged ? verdicts.get(refKey(ref)) : undefined;
    const hasPassed = verdict !== 'failed' && verdict !== 'timed-out';
    if (runsAgain && !hasFailed)
      await deleteTask(context, stage.phase, finishedRunGuard(entry.change.type, entry.object));
    else if (on.includes(hasPassed ? 'succeeded' : 'failed') && (verdict || !entry.change.task)) due.push(entry);
  }
  if (due.length === 0) return;
  const later = hasFailed ? [] : context.plan.stages.slice(context.plan.stages.indexOf(stage));
  const toRun = new Set(later.flatMap((it) => (it.type === 'apply' ? it.changes.map(({ ref }) => refKey(ref)) : [])));
  // The hooks have done their work, so one that cannot be deleted fails no deploy.
  await deleteGuarded(context, stage, due, toRun).catch((error: unknown) => {
    context.signal.throwIfAborted();
    context.notice('warning', `Not all hooks were deleted as their hook-delete-policy asks: ${messageOf(error)}`);
  });
}

async function deleteGuarded(
  context: ExecutionContext,
  { guards }: DeleteHooksStage,
  due: readonly AppliedEntry[],
  toRun: ReadonlySet<string>,
) {
  const { cluster, plan, signal } = context;
  const leaving = new Set(due.map(({ change }) => refKey(change.ref)));
  // The next deploy writes the hooks again, so only those that this one has yet to run keep anything in use.
  const hasServed = ({ ref, task, directives }: Change) =>
    leaving.has(refKey(ref)) || (task && directives.hook !== undefined && !toRun.has(refKey(ref)));
  const changes = plan.changes.filter((change) => !hasServed(change));
  const candidates = due.map(({ change, object }) => ({ type: change.type, object }));
  const { prunes } = await guardAgain(context, { ...guards, protectedNamespaces: [] }, changes, candidates);
  const deletes = prunes.map(async ({ object, skip, permit }) => {
    if (!skip) await deleteObject(cluster, permit, { signal });
    const message = skip
      ? `its hook-delete-policy asks to delete it, but it stays: ${skip.message}`
      : 'deleted, as its hook-delete-policy asks';
    context.notice('info', { resource: refOf(object), message });
  });
  for (const outcome of await Promise.allSettled(deletes)) if (outcome.status === 'rejected') throw outcome.reason;
}
