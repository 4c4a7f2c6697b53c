import type { WaitTarget } from '../health/context.js';
import { hasPassed } from '../health/health.js';
import { healthOf } from '../health/rules.js';
import { limitFor } from '../health/time/limit.js';
import type { Judgement, Phase } from '../model/events.js';
import { refOf } from '../model/object.js';
import { explain } from './explain.js';
import type { InformerFactory } from './informer-factory.js';
import { withFreshPods, withLastVersion } from './job-answer.js';
import { progressOf } from './progress.js';
import { streamTaskLogs, type TaskLogs } from './task-logs.js';
import { provenAnswer, readAhead, type Tracking, track, type WaitResult, type WaitSpec } from './track.js';

/** Objects that share a cause fail within moments of each other, and are best reported together. */
const LINGER_MS = 500;

export async function waitForHealth(
  world: InformerFactory,
  phase: Phase,
  subjects: WaitTarget[],
): Promise<(Judgement | undefined)[]> {
  const { emit, globalTimeoutMs, timeoutFlag } = world.options;
  world.hasWritten ||= subjects.some(({ written }) => written);
  const began = performance.now();
  const trackings = new Map<Tracking, WaitTarget>();
  let linger: NodeJS.Timeout | undefined;
  const stopWorkloads = () => {
    for (const [tracking, { task }] of trackings) if (!task) tracking.stop();
  };

  async function decide(subject: WaitTarget): Promise<Judgement | undefined> {
    const question: WaitSpec = {
      subject,
      began,
      limit: limitFor(subject.type, subject.directives.timeoutMs, globalTimeoutMs, timeoutFlag),
      judge: healthOf,
      onWaiting: progressOf(emit, phase, refOf(subject.object)).show,
    };
    const proven = subject.task ? undefined : provenAnswer(world, question);
    if (proven) return conclude(world, phase, proven);

    readAhead(world, subject);
    const logs = subject.task ? streamTaskLogs(world, subject) : undefined;
    const tracking = track(world, question);
    trackings.set(tracking, subject);
    const first = await tracking.answer;
    if (!first) return undefined;
    const answer = await withLastVersion(world, first);
    if (answer.outcome.state === 'failed') linger ??= setTimeout(stopWorkloads, LINGER_MS);
    return conclude(world, phase, await withFreshPods(world, answer), logs);
  }

  try {
    return await world.unlessEnded(Promise.all(subjects.map(decide)));
  } finally {
    clearTimeout(linger);
    for (const tracking of trackings.keys()) tracking.stop();
  }
}

async function conclude(world: InformerFactory, phase: Phase, answer: WaitResult, logs?: TaskLogs): Promise<Judgement> {
  const { outcome, context } = answer;
  const { state: verdict, reason, message, exitCode } = outcome;
  const resource = refOf(context.object);
  const streamed = await logs?.finish();
  const judgement: Judgement = {
    verdict,
    ...(reason && { reason }),
    message,
    ...(exitCode !== undefined && { exitCode }),
    ...(!hasPassed(outcome) && { explanation: await explain(world, outcome, answer, streamed) }),
  };
  world.signal.throwIfAborted();
  if (hasPassed(outcome) && outcome.notice) {
    world.options.emit({ type: 'notice', level: 'warning', resource, message: outcome.notice });
  }
  world.options.emit({ type: 'verdict', phase, resource, ...judgement });
  return judgement;
}
