import type { WaitTarget } from '../health/context.js';
import { hasPassed } from '../health/health.js';
import { healthOf, kindsReadFor } from '../health/rules.js';
import { limitFor } from '../health/time/limit.js';
import { unlessAborted } from '../model/abort.js';
import type { Judgement, Phase } from '../model/events.js';
import { refOf } from '../model/object.js';
import { type RunningWait, startWait } from './driver.js';
import { explain } from './explain.js';
import { quotable, quotesStatus } from './quoting.js';
import type { WaitResult, WaitSpec } from './reducer/types.js';
import { streamTaskLogs, type TaskLogs } from './task-logs.js';
import type { WaiterContext } from './waiter-context.js';

/** Objects that share a cause fail within moments of each other, and are best reported together. */
const LINGER_MS = 500;

export async function waitForHealth(
  shared: WaiterContext,
  phase: Phase,
  targets: WaitTarget[],
): Promise<(Judgement | undefined)[]> {
  const { globalTimeoutMs, timeoutFlag, settleMs, failureGraceMs } = shared.options;
  shared.hasWritten ||= targets.some(({ written }) => written);
  const startedAt = performance.now();
  const waits = new Map<RunningWait, WaitTarget>();
  let linger: NodeJS.Timeout | undefined;
  const stopAllButTasks = () => {
    for (const [wait, { task }] of waits) if (!task) wait.stop();
  };

  async function judge(target: WaitTarget): Promise<Judgement | undefined> {
    const logs = target.task ? streamTaskLogs(shared, target) : undefined;
    const spec: WaitSpec = {
      target,
      settings: { settleMs, failureGraceMs },
      startedAt,
      limit: limitFor(target.type, target.directives.timeoutMs, globalTimeoutMs, timeoutFlag),
      rule: healthOf,
      isVerdict: true,
      prefetch: kindsReadFor(target.type),
    };
    const wait = startWait(shared, phase, spec, logs?.observe);
    waits.set(wait, target);
    const result = await wait.result;
    if (result?.outcome.state === 'failed') linger ??= setTimeout(stopAllButTasks, LINGER_MS);
    return result && reportVerdict(shared, phase, target, result, logs);
  }

  try {
    return await unlessAborted(Promise.all(targets.map(judge)), shared.signal);
  } finally {
    clearTimeout(linger);
    for (const wait of waits.keys()) wait.stop();
  }
}

async function reportVerdict(
  shared: WaiterContext,
  phase: Phase,
  target: WaitTarget,
  result: WaitResult,
  logs?: TaskLogs,
): Promise<Judgement> {
  const { outcome } = result;
  const { state: verdict, reason, message, exitCode } = outcome;
  const resource = refOf(target.object);
  const streamed = await logs?.finish();
  const judgement: Judgement = {
    verdict,
    ...(reason && { reason }),
    message,
    ...(exitCode !== undefined && { exitCode }),
    ...(!hasPassed(outcome) && (await explain(shared, target, { ...result, outcome }, streamed))),
  };
  shared.signal.throwIfAborted();
  if (hasPassed(outcome) && outcome.notice) {
    shared.events.emit({ type: 'notice', level: 'warning', resource, message: outcome.notice });
  }
  const quotes = hasPassed(outcome) && quotesStatus(target) ? quotable(target, result.pods) : [];
  shared.events.emitQuoting({ type: 'verdict', phase, resource, ...judgement }, quotes);
  return judgement;
}
