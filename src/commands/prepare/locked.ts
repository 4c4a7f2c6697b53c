import { observeIfStopped } from '../../engine/aftermath/observe.js';
import type { ExecutionContext } from '../../engine/context.js';
import { createLock, type SetLock } from '../../engine/lock/lock.js';
import type { Session } from '../../engine/session.js';
import { awaitUnfinishedTask } from '../../engine/tasks.js';
import type { DeployPlan } from '../../plan/build-plan.js';
import { discoverKinds } from '../../snapshot/cluster-info.js';
import type { Loaded } from './resolve.js';
import { type Validated, validate } from './validate.js';

export type DeployContext = ExecutionContext & { plan: DeployPlan };

/** In this order, a deploy that has stopped releases its lock while the reads for its summary are in flight. */
export function lockFor(session: Session): SetLock {
  observeIfStopped(session);
  return createLock(session);
}

/** With the lock held, it waits until no earlier task is running, and returns a plan that was made after that. */
export async function planUnderLock(loaded: Loaded, lock: SetLock, hasWaited: boolean) {
  for (let waited = hasWaited; ; waited = true) {
    // After a wait, the cluster may serve kinds that it did not serve before.
    const current = waited ? { ...loaded, kinds: await discoverKinds(loaded.session) } : loaded;
    const validated = await validate(current);
    const { unfinishedTasks } = validated.plan;
    if (unfinishedTasks.length === 0) {
      // Even with nothing to write, this deploy now supersedes those that started before it.
      await lock.check();
      return { ...validated, context: { ...contextOf(current, validated), lock } };
    }
    await Promise.all(unfinishedTasks.map((task) => awaitUnfinishedTask(loaded.session, task)));
  }
}

export function contextOf({ session, kinds }: Loaded, { plan, manifests, observedAt }: Validated): DeployContext {
  return { ...session, plan, observedAt, manifests, kinds };
}
