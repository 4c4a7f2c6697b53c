import type { WaitTarget } from '../../health/context.js';
import { DavitError } from '../../model/errors.js';
import type { Judgement, Phase } from '../../model/events.js';
import { type ObjectRef, refKey, refOf } from '../../model/object.js';
import { liveOf } from '../../plan/change.js';
import type { StabilityStage, WaitStage } from '../../plan/plan.js';
import { hasEnded, runsToCompletion, taskStateOf } from '../../workloads/tasks.js';
import { caveatOf } from '../caveat.js';
import { type ExecutionContext, isStale } from '../context.js';
import { type AppliedEntry, appliedObjects } from '../journal.js';
import { Halted } from '../run.js';
import type { Session } from '../session.js';
import { stopSidecars } from '../tasks.js';

export function wait(context: ExecutionContext, stage: WaitStage): Promise<void> {
  const { phase, resources, requireVerified, goesAhead } = stage;
  const unjudged = targetsOf(context, resources, ({ judged }) => !judged);
  const targets = unjudged.map((target) => ({ ...target, mayGoAhead: goesAhead && target.task }));
  return awaitVerdicts(context, phase, targets, requireVerified);
}

export async function confirmTasks(
  { waiter }: ExecutionContext,
  phase: Phase,
  which: 'all' | 'changed',
): Promise<void> {
  const confirmations = await waiter.confirmTasks(phase, which);
  requirePassed(
    confirmations.map(({ target }) => target),
    confirmations.map(({ judgement }) => judgement),
  );
}

export async function waitForStability(context: ExecutionContext, stage: StabilityStage): Promise<void> {
  const targets = targetsOf(context, stage.resources);
  const judgements = await context.waiter.waitForStability(stage.phase, targets, stage.durationMs);
  requirePassed(targets, judgements, stage.requireVerified);
}

export function targetsOf(
  context: ExecutionContext,
  resources: readonly ObjectRef[],
  isWanted = (_: { judged: boolean }) => true,
): WaitTarget[] {
  const applied = appliedObjects(context.journal.entries);
  return resources
    .flatMap((ref) => applied.get(refKey(ref)) ?? [])
    .filter(isWanted)
    .map((entry) => ({ ...targetOf(context, entry), caveat: caveatOf(entry.change, applied) }));
}

export function targetOf(context: ExecutionContext, { change, object, action, observedAt }: AppliedEntry): WaitTarget {
  // That a task has ended stays true, even if its Job has since deleted itself.
  const isFinal = runsToCompletion(object) && hasEnded(taskStateOf(object, []));
  return {
    type: change.type,
    object,
    observedAt: isFinal || !isStale(context, observedAt) ? performance.now() : undefined,
    manifest: change.object,
    before: action === 'unchanged' ? undefined : liveOf(change),
    directives: change.directives,
    written: action !== 'unchanged',
    created: change.action === 'create' || change.action === 'recreate',
    // A task that is not run again has no run to follow, and its old log would look like a new one.
    task: change.task && change.reason !== 'AlreadyRan',
    pendingDeletion: context.plan.endState?.pendingDeletion,
  };
}

/** Throws unless every target passes. */
export async function awaitVerdicts(
  session: Session,
  phase: Phase,
  targets: WaitTarget[],
  requireVerified = false,
): Promise<void> {
  if (targets.length === 0) return;
  const judgements = await session.waiter.waitForHealth(phase, targets);
  await Promise.all(targets.map((target, i) => stopSidecars(session, target, judgements[i])));
  requirePassed(targets, judgements, requireVerified);
}

export function requirePassed(targets: WaitTarget[], judgements: (Judgement | undefined)[], requireVerified = false) {
  const where = (test: (judgement: Judgement | undefined) => boolean, prefix = '') =>
    targets.flatMap(({ object }, i) => {
      const message = judgements[i]?.message ?? 'the wait ended before it was ready';
      return test(judgements[i]) ? { resource: refOf(object), message: prefix + message } : [];
    });
  const failed = where((judgement) => judgement?.verdict === 'failed' || judgement?.verdict === 'timed-out');
  const undecided = where((judgement) => !judgement);
  if (failed.length + undecided.length > 0) throw new Halted(failed, undecided);
  const unverified = where(
    (judgement) => judgement?.verdict === 'unverified',
    'unverified, which --require-verified forbids: ',
  );
  if (requireVerified && unverified.length > 0) throw new DavitError(unverified);
}
