import type { WaitTarget } from '../health/context.js';
import { hasStatus } from '../kube/errors.js';
import { pollOnChanges } from '../kube/poll-on-changes.js';
import { labelsOfOwned } from '../kube/selection.js';
import { DavitError, messageOf, TimeoutError } from '../model/errors.js';
import type { Judgement, Phase } from '../model/events.js';
import { refOf } from '../model/object.js';
import type { DeletePermit } from '../model/permit.js';
import { TYPES } from '../model/resource-type.js';
import { formatSelector } from '../model/selector.js';
import { TASK_OUTCOME } from '../model/stored-keys.js';
import { deleteCommand, unfinishedTaskGuard } from '../plan/guards/tasks.js';
import type { UnfinishedTask } from '../plan/unfinished-tasks.js';
import { controlledBy } from '../workloads/owners.js';
import { hasFinished, isJob, taskEnding } from '../workloads/task-ending.js';
import { deleteObject } from './delete-gate.js';
import type { Session } from './session.js';

/** Returns once an earlier deploy's task is no longer in the way: it has ended, or its guard let it be deleted. */
export async function awaitUnfinishedTask(session: Session, task: UnfinishedTask): Promise<void> {
  const { cluster, waiter, journal, signal, settings } = session;
  const { type, directives } = task;
  const resource = refOf(task.object);
  const labelSelector = formatSelector(labelsOfOwned(task.object));
  let judgement: Judgement | undefined;

  async function check(): Promise<true | undefined> {
    const [object, pods] = await Promise.all([
      cluster.get(type, resource, { signal }),
      isJob(task.object) ? cluster.list(TYPES.pod, resource.namespace, { labelSelector, signal }) : [],
    ]);
    if (!object || object.metadata.uid !== task.object.metadata.uid) return true;
    // Its main container can exit just after the timeout, and its sidecars then still have to be stopped.
    const ending = taskEnding(object, controlledBy(object, pods), directives.mainContainer);
    if (judgement?.verdict === 'timed-out' && ending?.by === 'main-container') judgement = undefined;
    const hasFailed = judgement?.verdict === 'failed' || judgement?.verdict === 'timed-out';
    const decision = unfinishedTaskGuard({ ...task, object }, pods, { hasFailed });

    if (decision.action === 'ended' || decision.action === 'ignore') return true;
    if (decision.action === 'block') throw new DavitError([{ resource, message: decision.message }]);
    if (decision.action === 'delete') {
      session.notice('info', {
        resource,
        message: 'an earlier deploy left it and it runs no container, so it is deleted',
      });
      // A conflict means that it has changed, and may have started.
      return deleteTask(session, 'validate', decision.permit).then(
        () => true,
        (error) => (hasStatus(error, 409) ? undefined : Promise.reject(error)),
      );
    }
    if (judgement?.verdict === 'timed-out' && !hasFinished(object)) throw stillRunning(task);
    if (judgement) return undefined;

    session.notice('info', { resource, message: 'an earlier deploy left it running, so this one waits for it to end' });
    journal.append({ type: 'awaiting-earlier-task', resource });
    const target = { type, object, directives, written: false, task: true };
    [judgement] = await waiter.waitForHealth('validate', [target]);
    await stopSidecars(session, target, judgement);
    return check();
  }

  // The first check usually waits for a verdict, which has a time limit of its own.
  if (await check()) return;
  const pace = { timeoutMs: settings.globalTimeoutMs, intervalMs: 500 };
  if (!(await pollOnChanges(session, [{ type, ...resource }], check, pace))) throw stillRunning(task);
}

function stillRunning({ object }: UnfinishedTask): TimeoutError {
  const message = `an earlier deploy left it, and it is still running. Deploy again when it has ended, or stop it: ${deleteCommand(object)}`;
  return new TimeoutError([{ resource: refOf(object), message }]);
}

/** Deletes a Pod or Job, and waits until it is gone. */
export async function deleteTask(
  { cluster, waiter, signal }: Session,
  phase: Phase,
  permit: DeletePermit | undefined,
): Promise<void> {
  await deleteObject(cluster, permit, { signal });
  const left = permit && (await cluster.get(permit.type, permit.ref, { signal }));
  if (left && left.metadata.uid === permit.uid) {
    await waiter.until(phase, permit.type, left, { what: 'the earlier run to be deleted' });
  }
}

/** Ends a task whose main container has exited while other containers are still running. The object stays. */
export async function stopSidecars(
  session: Session,
  { type, object, directives }: WaitTarget,
  judgement: Judgement | undefined,
): Promise<void> {
  // A Job that is not waited for passes with no exit code, and is still working.
  const hasExited = judgement?.exitCode !== undefined && judgement.verdict !== 'timed-out';
  if (directives.mainContainer === undefined || !hasExited || object.metadata.annotations?.[TASK_OUTCOME]) return;
  const outcome = judgement.verdict === 'ready' ? 'succeeded' : 'failed';
  try {
    await session.writer.write({ method: 'stop-sidecars', type, task: object, outcome });
  } catch (error) {
    session.signal.throwIfAborted();
    const message = `its other containers could not be stopped: ${messageOf(error)}`;
    session.notice('warning', { resource: refOf(object), message });
  }
}
