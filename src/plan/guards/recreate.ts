import { controllerOf, type KubeObject } from '../../model/object.js';
import type { DeletePermit } from '../../model/permit.js';
import { hasEnded, runsToCompletion, taskStateOf } from '../../workloads/tasks.js';
import type { Dependents } from '../dependents.js';
import type { Change } from '../plan.js';
import { holdsTheSetGuard } from './cascade.js';
import { dataAtRisk } from './data.js';
import { contentsGuard } from './ownership.js';
import { issuePermit } from './permit.js';
import type { GuardContext } from './prune.js';

/**
 * Whether a change may delete the live object in order to create it again.
 * An earlier run that has not ended gets neither a permit nor an objection: the deploy waits for it and plans again.
 */
export function recreateGuard(
  { type, reason }: Change,
  live: KubeObject,
  context: GuardContext & { jobPods: readonly KubeObject[] },
  dependents: Dependents,
): { permit?: DeletePermit; objections: string[] } {
  const { related, changes, homeNamespace, inventoryId } = context;
  const objections: string[] = [];
  const risk = context.pruneData ? undefined : dataAtRisk(live, related, dependents);

  if (reason === 'RunAgain') {
    if (controllerOf(live) || !runsToCompletion(live)) {
      objections.push(
        'the live object with this name is not an earlier run of this task, so davit will not replace it. Rename one of them.',
      );
    }
    if (risk)
      objections.push(`running it again would delete its earlier run, and ${risk}. Rename it, or pass --prune-data.`);
    if (!hasEnded(taskStateOf(live, context.jobPods))) return { objections };
  } else {
    const held =
      contentsGuard(related.contents?.[live.metadata.uid ?? ''], inventoryId) ??
      holdsTheSetGuard(live, changes, homeNamespace, dependents);
    if (risk) objections.push(`replace-force would delete it, and ${risk}. Drop the annotation, or pass --prune-data.`);
    if (held) objections.push(`replace-force would delete it, but ${held.message}. Drop the annotation.`);
  }
  return objections.length > 0 ? { objections } : { permit: issuePermit(type, live), objections };
}
