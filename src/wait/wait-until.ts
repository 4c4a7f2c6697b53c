// Waits that end in no verdict.

import type { WaitTarget } from '../health/context.js';
import { hasPassed, ready, waiting } from '../health/health.js';
import { globalLimit } from '../health/time/limit.js';
import { drainHealth } from '../health/workload-pods.js';
import { DavitError, TimeoutError } from '../model/errors.js';
import type { Phase } from '../model/events.js';
import { type KubeObject, refOf } from '../model/object.js';
import type { ResourceType } from '../model/resource-type.js';
import { isWorkload } from '../workloads/rollout.js';
import type { InformerFactory } from './informer-factory.js';
import { progressOf } from './progress.js';
import { readAhead, track, type WaitSpec } from './track.js';
import type { Wait } from './waiter.js';

export async function drained(world: InformerFactory, phase: Phase, subjects: WaitTarget[]): Promise<void> {
  const workloads = subjects.filter(({ object }) => isWorkload(object));
  for (const workload of workloads) readAhead(world, workload);
  await waitFor(world, phase, workloads, drainHealth);
}

export async function until(
  world: InformerFactory,
  phase: Phase,
  type: ResourceType,
  object: KubeObject,
  { what, test }: Wait,
) {
  const subject = { type, object, directives: {}, written: false, task: false };
  const judge = (live: KubeObject | undefined) =>
    !live || test?.(live) ? ready('done') : waiting(`waiting for ${what}`);
  const [live] = await waitFor(world, phase, [subject], judge);
  return live;
}

async function waitFor(world: InformerFactory, phase: Phase, subjects: WaitTarget[], judge: WaitSpec['judge']) {
  const began = performance.now();
  const limit = globalLimit(world.options.globalTimeoutMs);
  const waits = subjects.map((subject) => {
    const resource = refOf(subject.object);
    const progress = progressOf(world.options.emit, phase, resource);
    const { answer, stop } = track(world, { subject, began, limit, judge, onWaiting: progress.show });
    const live = answer.then((ending) => {
      if (!ending) return undefined;
      progress.done();
      if (hasPassed(ending.outcome)) return ending.live;
      const { state, message, hint } = ending.outcome;
      if (state === 'failed') throw new DavitError([{ resource, message: `${message}. ${hint}` }]);
      throw new TimeoutError([{ resource, message: `timed out ${message}. ${hint}` }]);
    });
    return { live, stop };
  });
  try {
    return await world.unlessEnded(Promise.all(waits.map(({ live }) => live)));
  } finally {
    for (const { stop } of waits) stop();
  }
}
