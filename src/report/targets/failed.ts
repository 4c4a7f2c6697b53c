import { groupBy } from '../../model/collections.js';
import type { ResultEvent, StartEvent } from '../../model/events.js';
import type { TargetRef, TargetsResult } from '../../model/targets.js';
import { RunProgress } from '../run-progress.js';

export interface FailedTarget {
  target: TargetRef;
  result: ResultEvent;
  /** It knows only the command and the target, which is enough to word a result. */
  progress: RunProgress;
}

/** The targets that were attempted and did not succeed, each with its part of the result. */
export function failedTargets({ targets, errors, resources }: TargetsResult, start?: StartEvent): FailedTarget[] {
  const errorsOf = groupBy(errors, ({ target }) => target);
  const resourcesOf = groupBy(resources, ({ target }) => target);
  return targets.flatMap((target) => {
    const { name, context, namespace, status } = target;
    if (status === 'success' || status === 'not-attempted') return [];
    const progress = new RunProgress();
    progress.update({ ...progress.start, ...start, context, namespace });
    const own = { errors: errorsOf.get(name) ?? [], resources: resourcesOf.get(name) ?? [] };
    return { target, progress, result: { ...target, ...own, type: 'result', schemaVersion: 1, status } };
  });
}
