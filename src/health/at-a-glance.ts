// An object's health right now, for `status`, which waits for nothing.
import type { KubeObject } from '../model/object.js';
import { containersIn } from '../workloads/pods.js';
import type { HealthContext } from './context.js';
import { failed, type Outcome, type Trouble, unverified } from './health.js';
import { exitCause } from './pods/causes.js';
import { isSettled } from './pods/settling.js';
import { healthOf } from './rules.js';
import { worstTrouble } from './time/grace.js';
import { currentPodsOf } from './workload-pods.js';

/** If `pending` is set, a deploy would go on waiting, and the outcome is no verdict. */
export type Glance = Outcome & { pending?: 'waiting' | 'trouble' };

export function healthAtAGlance(live: KubeObject | undefined, context: HealthContext): Glance {
  const health = healthOf(live, context);
  if (health.state === 'failed' || health.state === 'timed-out') return { ...health, state: 'failed' };
  const trouble = (health.state === 'waiting' && worstTrouble(health)) || (live && betweenCrashes(live, context));
  if (trouble) return { ...failed(trouble), pending: 'trouble' };
  if (health.state !== 'waiting') return health;
  const outcome = unverified(health.reason ?? 'NotReady', health.message);
  return health.optional ? outcome : { ...outcome, pending: 'waiting' };
}

/** A container that keeps crashing runs for part of the time, and a single look may fall into that. */
function betweenCrashes(live: KubeObject, context: HealthContext): Trouble | undefined {
  if (context.task || context.directives.requiredRollout === 'none') return undefined;
  for (const pod of currentPodsOf(live, context)) {
    for (const container of containersIn(pod)) {
      const { previousExit, restarts, role } = container;
      if (role === 'init' || restarts < 2 || !previousExit?.code) continue;
      if (!isSettled(pod, container, { ...context, settleMs: 1 }))
        return exitCause(container, previousExit, 'CrashLoop');
    }
  }
  return undefined;
}
