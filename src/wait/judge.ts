// Runs one wait for each target, and reports the verdicts.
import type { WaitTarget } from '../health/context.js';
import { type Health, hasPassed, type Outcome, type Passed, waiting } from '../health/health.js';
import { COMPLETED } from '../health/pods/task.js';
import { kindsReadFor } from '../health/rules.js';
import { limitFor } from '../health/time/limit.js';
import { onAbort, unlessAborted } from '../model/abort.js';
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

export interface Check extends Pick<WaitSpec, 'target' | 'rule'> {
  /** The target's verdict so far, if it has passed before in this run. */
  earlier?: Passed;
  /** How long the rule holds back a good outcome. The time limit starts after that. */
  holdMs?: number;
  /** A task that runs beside the others. They do not pass before it ends, and it is not awaited once one has failed. */
  runsBeside?: boolean;
}

export async function judge(shared: WaiterContext, phase: Phase, checks: Check[]): Promise<(Judgement | undefined)[]> {
  const { settleMs, failureGraceMs, timeoutMs } = shared.options;
  const startedAt = performance.now();
  const waits = new Map<RunningWait, { mustEnd: boolean }>();
  let linger: NodeJS.Timeout | undefined;
  const stopAllButTasks = () => {
    for (const [wait, { mustEnd }] of waits) if (!mustEnd) wait.stop();
  };

  let beside = checks.filter(({ runsBeside }) => runsBeside).length;
  const heldBack = (health: Health) =>
    beside > 0 && hasPassed(health)
      ? waiting(`${health.message}, until the checks end`, { reason: 'Stabilizing' })
      : health;

  async function judgeOne({ target, rule, earlier, holdMs = 0, runsBeside }: Check): Promise<Judgement | undefined> {
    const logs = target.task ? streamTaskLogs(shared, target) : undefined;
    const limit = limitFor(target.type, target.directives.timeoutMs, shared.options);
    const spec: WaitSpec = {
      target,
      settings: { settleMs, failureGraceMs, timeoutMs },
      startedAt,
      limit: { ...limit, ms: holdMs + limit.ms },
      rule: runsBeside ? rule : (...args) => heldBack(rule(...args)),
      isVerdict: true,
      isRecheck: earlier !== undefined,
      prefetch: kindsReadFor(target.type),
    };
    const wait = startWait(shared, phase, spec, logs?.observe);
    waits.set(wait, { mustEnd: target.task && !runsBeside });
    const resource = refOf(target.object);
    if (logs && (await goesAhead(wait, logs))) {
      waits.delete(wait);
      shared.unconfirmed.add(target, followToEnd(shared, target, wait, logs), wait.isCertain);
      shared.events.emit({ type: 'verdict', phase, resource, ...judgementOf(COMPLETED) });
      return judgementOf(COMPLETED);
    }
    const result = await wait.result;
    if (runsBeside && --beside === 0) for (const other of waits.keys()) other.reassess();
    if (!result) return void (await logs?.finish());
    const { outcome, pods } = result;
    if (outcome.state === 'failed') linger ??= setTimeout(stopAllButTasks, LINGER_MS);
    if (hasPassed(outcome)) shared.passes.record(target, outcome, pods);

    const judgement = await withEvidence(shared, target, result, logs);
    shared.signal.throwIfAborted();
    const notice = hasPassed(outcome) ? outcome.notice : undefined;
    const hasNews = notice !== earlier?.notice;
    if (notice && hasNews) shared.events.emit({ type: 'notice', level: 'warning', resource, message: notice });
    if (holdMs > 0 || hasNews || outcome.state !== earlier?.state) {
      const quotes = hasPassed(outcome) && quotesStatus(target) ? quotable(target, []) : [];
      shared.events.emitQuoting({ type: 'verdict', phase, resource, ...judgement }, quotes);
    } else if (wait.hasReported()) {
      shared.events.emit({ type: 'progress', phase, resource, state: 'done', message: 'done' });
    }
    return judgement;
  }

  try {
    return await unlessAborted(Promise.all(checks.map(judgeOne)), shared.signal);
  } finally {
    clearTimeout(linger);
    for (const wait of waits.keys()) wait.stop();
  }
}

/** Whether a task's success is certain, and its log complete, before its wait has a result. */
function goesAhead(wait: RunningWait, logs: TaskLogs): Promise<boolean> {
  const isReady = wait.certain.then(logs.caughtUp).then(() => true);
  return Promise.race([isReady, wait.result.then(() => false)]).then((isEarly) => isEarly && wait.goAhead());
}

async function followToEnd(shared: WaiterContext, target: WaitTarget, wait: RunningWait, logs: TaskLogs) {
  const known = new Set(logs.pods().map(({ metadata }) => metadata.uid));
  const result = await wait.result.finally(onAbort(shared.signal, wait.stop));
  if (!result) return void (await logs.finish());
  const judgement = await withEvidence(shared, target, result, logs);
  return { judgement, hasRunAgain: logs.pods().some(({ metadata }) => !known.has(metadata.uid)) };
}

export function judgementOf({ state: verdict, reason, message, exitCode }: Outcome): Judgement {
  return { verdict, ...(reason && { reason }), message, ...(exitCode !== undefined && { exitCode }) };
}

async function withEvidence(shared: WaiterContext, target: WaitTarget, result: WaitResult, logs?: TaskLogs) {
  const { outcome } = result;
  const streamed = await logs?.finish();
  if (hasPassed(outcome)) return judgementOf(outcome);
  return { ...judgementOf(outcome), ...(await explain(shared, target, { ...result, outcome }, streamed)) };
}
