import type { ResultEvent, Status } from '../../model/events.js';
import type { TargetRef, TargetResult, TargetsResult } from '../../model/targets.js';

export interface Outcome {
  target: TargetRef;
  /** Undefined if the target was not attempted. */
  result?: ResultEvent;
  resumed?: boolean;
}

const WORST_FIRST: Status[] = ['interrupted', 'failure', 'timeout'];

export function combineResults(outcomes: readonly Outcome[], durationMs: number): TargetsResult {
  const targets = outcomes.map(targetResult);
  const has = (wanted: TargetResult['status']) => targets.some(({ status }) => status === wanted);
  // If nothing has failed, only a signal keeps a target from its turn.
  const status = WORST_FIRST.find(has) ?? (has('not-attempted') ? 'interrupted' : 'success');
  const [first, second] = outcomes;
  const { dryRun } = first?.result ?? {};
  const tagged = <T>(pick: (result: ResultEvent) => T[]) =>
    outcomes.flatMap(({ target, result }) =>
      (result ? pick(result) : []).map((it) => ({ ...it, target: target.name })),
    );
  return {
    ...(second ? dryRun && { dryRun } : first?.result),
    type: 'result',
    schemaVersion: 1,
    status,
    durationMs,
    targets,
    errors: tagged(({ errors }) => errors),
    resources: tagged(({ resources }) => resources),
  };
}

function targetResult({ target: { name, context, namespace }, result, resumed }: Outcome): TargetResult {
  if (!result) return { name, context, namespace, status: 'not-attempted', durationMs: 0 };
  const { type: _type, schemaVersion: _version, errors: _errors, resources: _resources, ...rest } = result;
  return { name, context, namespace, ...rest, ...(resumed && { resumed }) };
}
