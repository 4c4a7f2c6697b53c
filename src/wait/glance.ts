// Judges targets as they are now. It waits only for the lists that their rules need, and emits no verdict.
import { type Glance, healthAtAGlance, type RolloutState } from '../health/at-a-glance.js';
import type { WaitTarget } from '../health/context.js';
import { hasPassed } from '../health/health.js';
import { kindsReadFor } from '../health/rules.js';
import { unlessAborted } from '../model/abort.js';
import { startWait } from './driver.js';
import { WITHHELD } from './event-queue.js';
import { explain } from './explain.js';
import { judgementOf } from './judge.js';
import { quotable, quotesStatus } from './quoting.js';
import type { WaitSpec } from './reducer/types.js';
import type { Glimpse } from './waiter.js';
import type { WaiterContext } from './waiter-context.js';

const LIMIT = { ms: 30_000, hint: 'Try again.' };

export async function glance(shared: WaiterContext, targets: WaitTarget[], rollout: RolloutState): Promise<Glimpse[]> {
  const common = { settings: { settleMs: 0, failureGraceMs: 0 }, startedAt: performance.now(), limit: LIMIT };
  const waits = targets.map((target) => {
    const prefetch = kindsReadFor(target.type);
    const spec: WaitSpec = {
      ...common,
      target,
      rule: (...args) => healthAtAGlance(...args, rollout),
      isVerdict: true,
      prefetch,
    };
    return { target, ...startWait(shared, 'rollout', spec) };
  });

  async function glimpse({ target, result: ending }: (typeof waits)[number]): Promise<Glimpse> {
    const result = await ending;
    if (!result) return {};
    const outcome: Glance = result.outcome;
    const judgement = judgementOf(outcome);
    if (!hasPassed(outcome)) Object.assign(judgement, await explain(shared, target, { ...result, outcome }));
    else if (quotesStatus(target) && !(await shared.events.learnSecrets(quotable(target, []))))
      judgement.message = WITHHELD;
    const { verdict: _verdict, ...rest } = judgement;
    return outcome.pending ? { ...rest, state: outcome.pending } : judgement;
  }

  try {
    return await unlessAborted(Promise.all(waits.map(glimpse)), shared.signal);
  } finally {
    for (const { stop } of waits) stop();
  }
}
