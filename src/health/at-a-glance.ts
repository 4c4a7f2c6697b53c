// An object's health right now, for `status`, which waits for nothing.
import type { KubeObject } from '../model/object.js';
import { condition, isObserved } from '../workloads/conditions.js';
import { containersIn, isActive, isReady } from '../workloads/pods.js';
import { isWorkload, podCountsOf } from '../workloads/rollout.js';
import { runsToCompletion } from '../workloads/tasks.js';
import type { HealthContext } from './context.js';
import { failed, type Outcome, type Trouble, unverified } from './health.js';
import { exitCause } from './pods/causes.js';
import { isSettled } from './pods/settling.js';
import { healthOf } from './rules.js';
import { worstTrouble } from './time/grace.js';
import { currentPodsOf } from './workload-pods.js';

/** If `pending` is set, a deploy would go on waiting, and the outcome is no verdict. */
export type Glance = Outcome & { pending?: 'waiting' | 'trouble' };

/**
 * What makes waiting count as trouble. `over`: a deploy has given up on it already. `done`: a deploy has seen it ready,
 * so having no ready pod is an outage. Otherwise only a pod that has been unready for as long as a deploy would wait.
 */
export type RolloutState = 'over' | 'done' | 'open';

const USUAL_WAIT_MS = 300_000;

export function healthAtAGlance(live: KubeObject | undefined, context: HealthContext, rollout: RolloutState): Glance {
  const health = healthOf(live, context);
  if (health.state === 'failed' || health.state === 'timed-out') return { ...health, state: 'failed' };
  const trouble = (health.state === 'waiting' && worstTrouble(health)) || (live && betweenCrashes(live, context));
  if (trouble) return { ...failed(trouble), pending: 'trouble' };
  if (health.state !== 'waiting') return health;
  const { reason = 'NotReady', message, optional } = health;
  if (optional) return unverified(reason, message);
  if (live && !context.task && !runsToCompletion(live) && isOverdue(live, context, rollout))
    return { state: 'timed-out', reason, message, hint: health.hint, pending: 'trouble' };
  return { ...unverified(reason, message), pending: 'waiting' };
}

function isOverdue(live: KubeObject, context: HealthContext, rollout: RolloutState): boolean {
  const pods = currentPodsOf(live, context).filter(isActive);
  const isDown = isWorkload(live) && isObserved(live) && podCountsOf(live).ready === 0;
  if (rollout === 'over' || (rollout === 'done' && isDown)) return true;
  return pods.some((pod) => {
    const since = condition(pod, 'Ready')?.time ?? pod.metadata.creationTimestamp;
    return !isReady(pod) && context.hasLasted(`${pod.metadata.uid} unready`, USUAL_WAIT_MS, since);
  });
}

/** A container that keeps crashing runs for part of the time, and a single look may fall into that. */
function betweenCrashes(live: KubeObject, context: HealthContext): Trouble | undefined {
  if (context.task || context.directives.requiredRollout === 'none') return undefined;
  for (const pod of currentPodsOf(live, context)) {
    for (const container of containersIn(pod)) {
      const { previousExit, restarts, role } = container;
      if (role === 'init' || restarts < 2 || !previousExit) continue;
      if (!isSettled(pod, container, { ...context, settleMs: 1 }))
        return exitCause(container, previousExit, 'CrashLoop');
    }
  }
  return undefined;
}
