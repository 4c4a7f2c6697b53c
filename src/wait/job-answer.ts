// A Job's news comes by two watches, its own and its pods', and it may delete itself. So an answer gets a second look.
import { hasPassed } from '../health/health.js';
import { healthOf } from '../health/rules.js';
import { refOf } from '../model/object.js';
import { TYPES } from '../model/resource-type.js';
import { deletesItself, hasFinished } from '../workloads/task-ending.js';
import type { InformerFactory } from './informer-factory.js';
import type { WaitResult } from './track.js';

/** With a short time to live, a Job can end and be gone before the first look at it. */
export async function withLastVersion(world: InformerFactory, answer: WaitResult): Promise<WaitResult> {
  const { context } = answer;
  if (answer.live || answer.outcome.reason !== 'Deleted' || !deletesItself(context.object)) return answer;
  const live = await world.cluster.lastVersion(context.type, context.object, { signal: world.signal });
  if (!live || !hasFinished(live)) return answer;
  const outcome = healthOf(live, context);
  return outcome.state === 'waiting' ? answer : { outcome, live, context };
}

/** A Job's verdict can arrive before the news of its last pod, which has the log and the exit code. */
export async function withFreshPods(world: InformerFactory, answer: WaitResult): Promise<WaitResult> {
  const { outcome, live, context } = answer;
  if (context.type.kind !== 'Job' || outcome.state === 'timed-out' || (hasPassed(outcome) && !context.task))
    return answer;
  await world
    .source(TYPES.pod, refOf(context.object).namespace)
    .refresh()
    .catch(() => {});
  const again = healthOf(live, context);
  return outcome.state === 'failed' && again.state === 'failed' ? { ...answer, outcome: again } : answer;
}
