import type { WaitTarget } from '../health/context.js';
import { lastLookHealth, stableHealth } from '../health/recheck/recheck.js';
import { healthOf } from '../health/rules.js';
import { limitFor } from '../health/time/limit.js';
import type { Judgement, Phase } from '../model/events.js';
import { type Check, judge, judgementOf } from './judge.js';
import { FRESH_MS } from './reducer/freshness.js';
import type { WaiterContext } from './waiter-context.js';

type Judgements = Promise<(Judgement | undefined)[]>;
type RecheckRule = typeof lastLookHealth;

export function waitForHealth(shared: WaiterContext, phase: Phase, targets: WaitTarget[]): Judgements {
  shared.hasWritten ||= targets.some(({ written }) => written);
  const checks = targets.map((target) => ({ target, rule: healthOf }));
  return judge(shared, phase, checks);
}

export async function lookAgain(shared: WaiterContext, phase: Phase, targets: WaitTarget[]): Judgements {
  const stale = targets.filter((target) => performance.now() - shared.passes.of(target).at > FRESH_MS);
  const checks = stale.map((target) => recheck(shared, target, lastLookHealth));
  const judgements = new Map((await judge(shared, phase, checks)).map((judgement, i) => [stale[i], judgement]));
  return targets.map((target) =>
    judgements.has(target) ? judgements.get(target) : judgementOf(shared.passes.of(target).outcome),
  );
}

export function waitForStability(
  shared: WaiterContext,
  phase: Phase,
  targets: WaitTarget[],
  holdMs: number,
  tasks: WaitTarget[] = [],
): Judgements {
  const rule: RecheckRule = (...args) => stableHealth(...args, holdMs);
  const tasksMs = Math.max(
    0,
    ...tasks.map(({ type, directives }) => limitFor(type, directives.timeoutMs, shared.options).ms),
  );
  const checks = targets.map((target) => ({ ...recheck(shared, target, rule), holdMs: holdMs + tasksMs }));
  const beside = tasks.map((target) => ({ target, rule: healthOf, holdMs, runsBeside: true }));
  return judge(shared, phase, [...checks, ...beside]);
}

function recheck({ passes }: WaiterContext, target: WaitTarget, rule: RecheckRule): Check {
  const pass = passes.of(target);
  // The written object is older than the verdict, so it cannot pass by itself.
  return {
    target: { ...target, observedAt: undefined },
    earlier: pass.outcome,
    rule: (...args) => rule(...args, pass),
  };
}
