import { observeIfStopped } from '../../engine/aftermath/observe.js';
import { removeLeftovers } from '../../engine/canary/leftovers.js';
import { removeCanaryIfStopped } from '../../engine/canary/remove.js';
import type { ExecutionContext } from '../../engine/context.js';
import { createLock, type SetLock } from '../../engine/lock/lock.js';
import type { Session } from '../../engine/session.js';
import { awaitUnfinishedTask } from '../../engine/tasks.js';
import type { DeployPlan } from '../../plan/build-plan.js';
import { discoverKinds } from '../../snapshot/cluster-info.js';
import type { Loaded } from './resolve.js';
import { type Validated, validate } from './validate.js';

export type DeployContext = ExecutionContext & { plan: DeployPlan };

/** In this order, a deploy that has stopped releases its lock while it removes its canary and reads for its summary. */
export function lockFor(session: Session): SetLock {
  observeIfStopped(session);
  removeCanaryIfStopped(session);
  return createLock(session);
}

/** With the lock held, it waits for earlier tasks and removes an earlier canary. The plan is made after both. */
export async function planUnderLock(loaded: Loaded, lock: SetLock, hasWaited: boolean) {
  let hasSwept = false;
  for (let waited = hasWaited; ; waited = true) {
    // After a wait, the cluster may serve kinds that it did not serve before.
    const current = waited ? { ...loaded, kinds: await discoverKinds(loaded.session) } : loaded;
    const validated = await validate(current);
    const { unfinishedTasks, leftovers } = validated.plan;
    if (unfinishedTasks.length > 0) {
      await Promise.all(unfinishedTasks.map((task) => awaitUnfinishedTask(loaded.session, task)));
    } else if (leftovers.length > 0 && !hasSwept) {
      hasSwept = true;
      await removeLeftovers(loaded.session, leftovers);
    } else {
      // Even with nothing to write, this deploy now supersedes those that started before it.
      await lock.check();
      return { ...validated, context: { ...contextOf(current, validated), lock } };
    }
  }
}

export function contextOf({ session, kinds }: Loaded, { plan, manifests, observedAt }: Validated): DeployContext {
  return { ...session, plan, observedAt, manifests, kinds };
}
