import { DavitError } from '../model/errors.js';
import type { Plan } from '../plan/plan.js';
import { inFileOrder } from '../plan/problems.js';
import { phasesOf } from '../plan/stages.js';
import type { Run } from './run.js';

/** Emits the plan's notices, and throws its problems. */
export function requireValid(run: Run, plan: Plan): void {
  for (const { level, ...notice } of plan.notices) run.notice(level, notice);
  if (plan.problems.length > 0) throw new DavitError(inFileOrder(plan.problems));
}

/** Emits the `plan` event, and lists each object that the plan applies in the result. */
export function announce(run: Run, plan: Plan, namespaceLabels: Record<string, string>): void {
  listInResult(run, plan);
  run.emit({ type: 'plan', phases: phasesOf(plan), namespaceLabels });
}

export function listInResult({ journal }: Run, { changes, stages }: Pick<Plan, 'changes' | 'stages'>): void {
  const phases = new Map(
    stages.flatMap((stage) =>
      stage.type === 'apply' ? stage.changes.map((change) => [change, stage.phase] as const) : [],
    ),
  );
  for (const change of changes) {
    const phase = phases.get(change);
    if (phase)
      journal.append({
        type: 'planned',
        resource: { ...change.ref, phase, action: 'not-attempted', ...change.source },
        change,
      });
  }
}
