import { controllerOf, type KubeObject } from '../../model/object.js';
import type { DeletePermit } from '../../model/permit.js';
import { hasEnded, runsToCompletion, taskStateOf } from '../../workloads/tasks.js';
import type { Change } from '../plan.js';
import { callerGuard } from './caller.js';
import { holdsTheSetGuard, takenAlong } from './cascade.js';
import { dataAtRisk } from './data.js';
import { contentsGuard } from './ownership.js';
import { issuePermit } from './permit.js';
import type { GuardContext } from './prune.js';

const BY_FLAG = ['--recreate', 'Drop the flag'];
const BY_ANNOTATION = ['replace-force', 'Drop the annotation'];
const BY_POLICY = ['the policy before-hook-creation', 'Annotate it "helm.sh/resource-policy: keep"'];

/**
 * Whether a change may delete the live object in order to create it again.
 * An earlier run that has not ended gets neither a permit nor an objection: the deploy waits for it and plans again.
 */
export function recreateGuard(
  { type, reason, directives }: Change,
  live: KubeObject,
  context: GuardContext & { jobPods: readonly KubeObject[] },
): { permit?: DeletePermit; objections: string[] } {
  const { related, changes, homeNamespace, inventoryId, graph } = context;
  const objections: string[] = [];
  const risk = context.pruneData ? undefined : dataAtRisk(live, related, graph);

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
    const isFlag = reason === 'Recreate';
    const held =
      contentsGuard(related.contents?.[live.metadata.uid ?? ''], inventoryId) ??
      holdsTheSetGuard(live, changes, homeNamespace, graph) ??
      (isFlag ? takenAlong(live, graph, callerGuard(related.caller, graph, changes)) : undefined);
    const [cause, undo] = isFlag ? BY_FLAG : directives.hook ? BY_POLICY : BY_ANNOTATION;
    if (risk) objections.push(`${cause} would delete it, and ${risk}. ${undo}, or pass --prune-data.`);
    if (held) objections.push(`${cause} would delete it, but ${held.message}. ${undo}.`);
  }
  return objections.length > 0 ? { objections } : { permit: issuePermit(type, live), objections };
}
