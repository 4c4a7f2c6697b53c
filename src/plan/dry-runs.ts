// What the results of the dry runs mean for a plan.
import { groupBy } from '../model/collections.js';
import type { Problem } from '../model/errors.js';
import { describeRef, groupKind, refKey } from '../model/object.js';
import type { ResourceChange } from './change.js';
import type { PlannedChanges } from './changes.js';
import type { PlanOptions } from './options.js';
import { orderChanges } from './order/write-order.js';
import { compareOrder } from './placement.js';
import { inFileOrder } from './problems.js';
import type { DryRunResult, Permission } from './snapshot.js';

export function applyDryRuns(
  planned: PlannedChanges,
  dryRuns: Record<string, DryRunResult>,
  missing: readonly Permission[],
  { verifyResult }: Pick<PlanOptions, 'verifyResult'>,
): { changes: ResourceChange[]; problems: Problem[] } {
  const blocked = Object.entries(dryRuns).flatMap(([key, result]) =>
    result.state === 'blocked' ? [[key, result.blockers] as const] : [],
  );
  const options = { verifyResult, blockers: Object.fromEntries(blocked) };
  const ordered = blocked.length > 0 ? orderChanges(planned.changes, planned.graph, options).changes : planned.changes;
  const byKey = new Map(ordered.map((change) => [refKey(change.ref), change]));
  const problems: Problem[] = [];

  const changes = ordered.map((change): ResourceChange => {
    const dryRun = dryRuns[refKey(change.ref)];
    if (dryRun?.state === 'deferred') return { ...change, deferred: dryRun.reason };
    if (dryRun?.state === 'blocked') {
      const blockers = dryRun.blockers.flatMap(({ ref }) => byKey.get(refKey(ref)) ?? []);
      const earlier = blockers.findLast((blocker) => compareOrder(blocker, change) < 0);
      if (earlier)
        return { ...change, deferred: `it depends on ${describeRef(earlier.ref)}, which has not been written yet` };
      const later = blockers.map(({ ref }) => describeRef(ref)).at(-1);
      const advice = `${later} is written after it: order them with davit/phase and davit/weight.`;
      problems.push(
        ...dryRun.problems.map((problem) => ({
          ...problem,
          message: `${problem.message.replace(/\.$/, '')}. ${advice}`,
        })),
      );
    }
    if (dryRun?.state === 'rejected') {
      // The list of missing permissions already explains it.
      const isExplained = dryRun.forbidden && missing.some(({ type }) => groupKind(type) === groupKind(change.type));
      if (!isExplained) problems.push(...dryRun.problems);
    }
    const isNoOp = dryRun?.state === 'accepted' && dryRun.written.action === 'unchanged' && change.action === 'update';
    return isNoOp
      ? { ...change, action: 'keep', reason: change.reason === 'Differs' ? 'Unchanged' : change.reason }
      : change;
  });

  return { changes, problems: withAdvice(problems, Object.values(dryRuns)) };
}

/** Each piece of advice is given once, after the last problem that it is for. */
function withAdvice(problems: readonly Problem[], results: readonly DryRunResult[]): Problem[] {
  const rejected = results.filter((result) => result.state === 'rejected');
  const adviceAfter = new Map(
    [...groupBy(rejected, ({ advice }) => advice)].map(([advice, some]) => [
      inFileOrder(some.flatMap(({ problems }) => problems)).at(-1),
      advice,
    ]),
  );
  return problems.map((problem) => {
    const advice = adviceAfter.get(problem);
    return advice ? { ...problem, message: `${problem.message}\n${advice}` } : problem;
  });
}
