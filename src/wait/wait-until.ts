// Waits that end without a verdict.

import type { HealthContext, WaitTarget } from '../health/context.js';
import { drainHealth } from '../health/drain.js';
import { failed, hasPassed, ready, waiting } from '../health/health.js';
import { isLost, lostNodeTrouble } from '../health/pods/lost-nodes.js';
import { kindsReadFor } from '../health/rules.js';
import { generalLimit } from '../health/time/limit.js';
import { unlessAborted } from '../model/abort.js';
import { DavitError, TimeoutError } from '../model/errors.js';
import type { Phase } from '../model/events.js';
import { type KubeObject, refOf } from '../model/object.js';
import { type ResourceType, TYPES } from '../model/resource-type.js';
import type { Labels } from '../model/selector.js';
import { hasCrashed, isActive, isReady } from '../workloads/pods.js';
import { isWorkload } from '../workloads/rollout.js';
import { startWait } from './driver.js';
import type { WaitSpec } from './reducer/types.js';
import type { Wait } from './waiter.js';
import type { WaiterContext } from './waiter-context.js';

export async function drained(shared: WaiterContext, phase: Phase, targets: WaitTarget[]): Promise<void> {
  const workloads = targets.filter(({ object }) => isWorkload(object));
  const specs = workloads.map((target) => ({ target, rule: drainHealth, prefetch: kindsReadFor(target.type) }));
  await waitForAll(shared, phase, specs);
}

export async function getsReady(
  shared: WaiterContext,
  phase: Phase,
  target: WaitTarget,
  labels: Labels,
  limitMs: number,
): Promise<boolean> {
  const rule = (_: KubeObject | undefined, context: HealthContext) => {
    const pods = (context.withLabels(TYPES.pod, labels) ?? []).filter(isActive);
    if (pods.length > 0 && pods.every(isReady)) return ready('ready');
    if (pods.some(hasCrashed)) return failed({ reason: 'Crashed', message: 'a pod has crashed' });
    return waiting('waiting for its pods to start');
  };
  const common = commonTo(shared);
  const limit = { ...common.limit, ms: limitMs };
  const wait = startWait(shared, phase, { ...common, limit, target, rule, prefetch: kindsReadFor(target.type) });
  const result = await unlessAborted(wait.result, shared.signal).finally(wait.stop);
  return result?.outcome.state === 'ready';
}

export async function until(
  shared: WaiterContext,
  phase: Phase,
  type: ResourceType,
  object: KubeObject,
  { what, test }: Wait,
) {
  const target = { type, object, directives: {}, written: false, task: false };
  const rule = (live: KubeObject | undefined, context: HealthContext) => {
    if (!live || test?.(live)) return ready('done');
    return waiting(`waiting for ${what}`, {
      troubles: type.kind === 'Pod' && isLost(live, context) ? [lostNodeTrouble([live])] : [],
    });
  };
  const [live] = await waitForAll(shared, phase, [{ target, rule, prefetch: [] }]);
  return live;
}

function commonTo({ options }: WaiterContext) {
  const { settleMs, failureGraceMs } = options;
  return {
    settings: { settleMs, failureGraceMs },
    startedAt: performance.now(),
    limit: generalLimit(options),
    isVerdict: false,
  };
}

async function waitForAll(
  shared: WaiterContext,
  phase: Phase,
  specs: Pick<WaitSpec, 'target' | 'rule' | 'prefetch'>[],
) {
  const common = commonTo(shared);
  const waits = specs.map((spec) => ({
    resource: refOf(spec.target.object),
    ...startWait(shared, phase, { ...common, ...spec }),
  }));

  const objects = waits.map(async ({ resource, result, hasReported }) => {
    const { outcome, live } = (await result) ?? {};
    if (!outcome) return undefined;
    if (hasReported()) shared.events.emit({ type: 'progress', phase, resource, state: 'done', message: 'done' });
    if (hasPassed(outcome)) {
      if (outcome.notice) shared.events.emit({ type: 'notice', level: 'warning', resource, message: outcome.notice });
      return live;
    }
    const { state, message, hint } = outcome;
    if (state === 'failed') throw new DavitError([{ resource, message: `${message}. ${hint}` }]);
    throw new TimeoutError([{ resource, message: `timed out ${message}. ${hint}` }]);
  });
  try {
    return await unlessAborted(Promise.all(objects), shared.signal);
  } finally {
    for (const { stop } of waits) stop();
  }
}
