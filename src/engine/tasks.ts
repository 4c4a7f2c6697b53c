import { rewriting } from '../apply/retry.js';
import { hasStatus } from '../kube/errors.js';
import type { Directives } from '../model/directives.js';
import { messageOf, TimeoutError } from '../model/errors.js';
import type { Judgement, Phase } from '../model/events.js';
import { describeRef, type KubeObject, refOf } from '../model/object.js';
import { TYPES } from '../model/resource-type.js';
import { TASK_OUTCOME } from '../model/stored-keys.js';
import { sleep } from '../model/time.js';
import type { UnfinishedTask } from '../plan/leftovers.js';
import type { Candidate } from '../plan/prune/guards.js';
import { JOB_PODS } from '../snapshot/earlier-runs.js';
import { hasEnded, isJob, taskStateOf } from '../workloads/tasks.js';
import type { Session } from './session.js';

const RECHECK_MS = 500;

/** Sees a Pod or Job of an earlier deploy to its end. One that runs nothing and cannot finish is deleted. */
export async function awaitUnfinishedTask(session: Session, task: UnfinishedTask): Promise<void> {
  const { cluster, waiter, signal, settings } = session;
  const resource = refOf(task.object);
  const { directives } = task;
  const deadline = performance.now() + settings.globalTimeoutMs;
  let judgement: Judgement | undefined;
  let following = false;
  session.atEnd(() => (following ? [{ resource, message: 'this task of an earlier deploy is still running.' }] : []));

  for (;;) {
    const [object, pods] = await Promise.all([
      cluster.get(task.type, resource, { signal }),
      isJob(task.object) ? cluster.list(TYPES.pod, resource.namespace, { labelSelector: JOB_PODS, signal }) : [],
    ]);
    if (!object || object.metadata.uid !== task.object.metadata.uid) return;
    const state = taskStateOf(object, pods);
    if (hasEnded(state)) return;

    const hopeless = judgement?.verdict === 'failed' || judgement?.verdict === 'timed-out';
    if (state === 'stuck' || (state === 'pending' && hopeless)) {
      session.notice('info', {
        resource,
        message: 'left by an earlier deploy, and runs no container, so it is deleted',
      });
      if (await discard(session, 'validate', { type: task.type, object }, 'if-unchanged')) return;
    } else if (!judgement) {
      session.notice('info', {
        resource,
        message: 'left running by an earlier deploy, so this one waits for it to end',
      });
      following = true;
      [judgement] = await waiter.waitForHealth('validate', [
        { type: task.type, object, directives, written: false, task: true },
      ]);
      following = false;
      await stopSidecars(session, { type: task.type, object }, directives, judgement);
    } else if (performance.now() > deadline || judgement.verdict === 'timed-out') {
      const remove = `kubectl --namespace ${resource.namespace} delete ${describeRef(resource).toLowerCase()}`;
      throw new TimeoutError([
        {
          resource,
          message: `left by an earlier deploy, it is still running. Deploy again when it has ended, or stop it: ${remove}`,
        },
      ]);
    } else {
      await sleep(RECHECK_MS, signal);
    }
  }
}

/** Deletes a Pod or Job and waits until it is gone. False if it had to be unchanged, and was not. */
export async function discard(
  session: Session,
  phase: Phase,
  { type, object }: Candidate,
  when: 'ended' | 'if-unchanged',
): Promise<boolean> {
  const { cluster, waiter, signal } = session;
  const { uid = '', resourceVersion } = object.metadata;
  // A Job that has not ended has pods that might yet start, so those have to go first.
  const care = when === 'if-unchanged' && {
    resourceVersion,
    propagation: isJob(object) ? ('Foreground' as const) : undefined,
  };
  try {
    await cluster.delete(type, refOf(object), { uid, signal, ...care });
  } catch (error) {
    if (care && hasStatus(error, 409)) return false;
    throw error;
  }
  const left = await cluster.get(type, refOf(object), { signal });
  if (left?.metadata.uid === uid) await waiter.until(phase, type, left, { what: 'the earlier run to be deleted' });
  return true;
}

/**
 * Ends a Pod or Job whose main container has decided it while others run on. The object stays, with its outcome.
 * A Pod is given a deadline that has passed; a Job would count that as a failure and retry, so it is suspended.
 */
export async function stopSidecars(
  session: Session,
  { type, object }: Candidate,
  { mainContainer }: Directives,
  judgement: Judgement | undefined,
): Promise<void> {
  // A Job that is not waited for passes with no exit code, and is still at work.
  const decided = judgement?.exitCode !== undefined && judgement.verdict !== 'timed-out';
  if (mainContainer === undefined || !decided || object.metadata.annotations?.[TASK_OUTCOME]) return;
  const { cluster, signal } = session;
  const resource = refOf(object);
  const annotations = { [TASK_OUTCOME]: judgement.verdict === 'ready' ? 'succeeded' : 'failed' };
  const spec = isJob(object) ? { suspend: true } : { activeDeadlineSeconds: 1 };

  await rewriting(async () => {
    const live = await cluster.get(type, resource, { signal });
    if (!live || live.metadata.uid !== object.metadata.uid || endedByItself(live)) return;
    await cluster.patch(
      type,
      resource,
      'merge',
      { metadata: { annotations, resourceVersion: live.metadata.resourceVersion }, spec },
      { signal },
    );
  }, signal).catch((error) => {
    signal.throwIfAborted();
    session.notice('warning', { resource, message: `its other containers could not be stopped: ${messageOf(error)}` });
  });
}

function endedByItself(live: KubeObject): boolean {
  return hasEnded(taskStateOf({ ...live, metadata: { ...live.metadata, annotations: {} } }, []));
}
