import pLimit from 'p-limit';
import { writeErrorProblems } from '../../apply/error-problems.js';
import { isRefusal } from '../../kube/errors.js';
import { DavitError, type Problem } from '../../model/errors.js';
import type { Phase } from '../../model/events.js';
import { problemAt } from '../../model/manifest.js';
import { type KubeObject, refKey } from '../../model/object.js';
import { writesManifest } from '../../plan/change.js';
import { ignoredChanges } from '../../plan/ignored-changes.js';
import type { ApplyStage, Change } from '../../plan/plan.js';
import { needsFreshRead, reviseChange } from '../../plan/revise.js';
import { createReader, readObjects } from '../../snapshot/reader.js';
import { type ExecutionContext, isStale } from '../context.js';
import { appliedObjects, prunedObjects } from '../journal.js';
import { roomMaker, type WithRoom } from '../releases/give-way.js';
import { Halted } from '../run.js';
import { makeChange } from './make-change.js';
import { wait } from './wait.js';

export async function apply(context: ExecutionContext, stage: ApplyStage): Promise<void> {
  const { settings, journal, signal, emit } = context;
  const { phase } = stage;
  const { changes, reread } = await withFreshState(context, stage);
  const earlier = appliedObjects(journal.entries);
  // Writes queue here, so that the journal shows which had begun at an interrupt. kubectl takes them all in one batch.
  const limit = pLimit(settings.engine === 'kubectl' ? Number.POSITIVE_INFINITY : settings.concurrency);
  const withRoom = roomMaker(context);

  const keep = (change: Change) => {
    const object = writesManifest(change) && change.write.live;
    if (!object) throw new Error('only a live object can be kept');
    // A new target Namespace has been created already, to hold the lock.
    const action = earlier.get(refKey(change.ref))?.action ?? 'unchanged';
    const observedAt = reread.has(refKey(change.ref)) ? performance.now() : context.observedAt;
    journal.append({ type: 'applied', phase, change, action, object, observedAt });
    emit({ type: 'action', phase, resource: change.ref, action });
    return [];
  };
  const outcomes = changes.map(async (change) =>
    change.action === 'keep' ? keep(change) : limit(send, context, stage, change, withRoom),
  );
  const problems = (await Promise.all(outcomes)).flat();
  signal.throwIfAborted();
  if (problems.length === 0) return;
  if (stage.failuresAsErrors) throw new DavitError(problems);
  await awaitStartedTasks(context, phase, changes);
  throw new Halted(problems);
}

/** Drops the changes whose preconditions do not hold, and plans again those whose live objects may be outdated. */
async function withFreshState(context: ExecutionContext, stage: ApplyStage) {
  const pruned = prunedObjects(context.journal.entries);
  const due = stage.changes.filter(({ afterPruning }) => afterPruning?.some((ref) => pruned.has(refKey(ref))) ?? true);
  const isPlanStale = isStale(context, context.observedAt);
  const outdated = new Set(
    due.filter(writesManifest).filter((change) => needsFreshRead(change, context.plan, isPlanStale)),
  );
  const objects = await readObjects(createReader(context), [...outdated]);

  const changes = due.flatMap((change): Change[] => {
    if (!writesManifest(change) || !outdated.has(change)) return [change];
    const revised = reviseChange(change, objects.get(refKey(change.ref)));
    if (revised?.reason === 'AutoscalerPruned') {
      context.notice('info', {
        resource: change.ref,
        message: 'its former autoscaler changed "replicas", so it is written again',
      });
    }
    return revised ? [revised] : [];
  });
  return { changes, reread: objects };
}

/** Returns the problems of a failed write, and nothing otherwise. */
async function send(
  context: ExecutionContext,
  { phase, failuresAsErrors }: ApplyStage,
  change: Change,
  withRoom: WithRoom,
): Promise<Problem[]> {
  const { journal, signal, emit } = context;
  const resource = change.ref;
  try {
    await context.lock?.check();
    signal.throwIfAborted();
    journal.append({ type: 'sending', phase, resource });
    const { action, object, skipped } = await withRoom(change.type, resource.namespace, () =>
      makeChange(context, phase, change),
    );
    if (skipped) {
      journal.append({ type: 'not-applied', phase, resource });
      context.notice('warning', { resource, message: skipped });
    } else {
      journal.append({ type: 'applied', phase, change, action, object, observedAt: performance.now() });
      emit({ type: 'action', phase, resource, action });
      if (change.restart) context.notice('info', { resource, message: change.restart });
      warnOfIgnoredChanges(context, change, object);
    }
    return [];
  } catch (error) {
    signal.throwIfAborted();
    const problems = writeErrorProblems(context.manifests?.get(refKey(resource)), resource, error);
    const line = failuresAsErrors ? undefined : problems[0]?.line;
    journal.append({ type: 'not-applied', phase, resource, line, refused: isRefusal(error) });
    const message = problems.map(({ message }) => message).join('\n');
    if (!failuresAsErrors) emit({ type: 'action', phase, resource, action: 'failed', reason: 'WriteFailed', message });
    return problems;
  }
}

/** The plan has these warnings for each change that had a dry run. */
function warnOfIgnoredChanges(context: ExecutionContext, change: Change, stored: KubeObject): void {
  const { settings, manifests } = context;
  const manifest = manifests?.get(refKey(change.ref));
  const hadDryRun = settings.serverValidation && change.deferred === undefined;
  if (hadDryRun || !manifest || !writesManifest(change)) return;
  for (const { path, message } of ignoredChanges(change, stored, settings.fieldManager)) {
    context.notice('warning', problemAt(manifest, path, message));
  }
}

/** A task that did start is followed to its end, even if another object of its stage could not be written. */
function awaitStartedTasks(context: ExecutionContext, phase: Phase, changes: readonly Change[]): Promise<void> {
  const resources = changes.filter(({ task, judgedIn }) => task && judgedIn === phase).map(({ ref }) => ref);
  return wait(context, { type: 'wait', phase, resources });
}
