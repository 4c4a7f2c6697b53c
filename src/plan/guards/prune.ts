import { groupBy } from '../../model/collections.js';
import { controllerOf, groupKind, type KubeObject } from '../../model/object.js';
import type { DeletePermit } from '../../model/permit.js';
import { isWorkload } from '../../workloads/rollout.js';
import { namespaceNameOf } from '../graph/aliases.js';
import { buildGraph } from '../graph/graph.js';
import type { LiveGraph } from '../graph/live.js';
import { operatorsAmong } from '../graph/operators.js';
import type { Change, GuardOptions, Prune, Skip } from '../plan.js';
import type { RelatedSnapshot } from '../snapshot.js';
import { callerGuard } from './caller.js';
import { dependentsGuard, holdsSkippedGuard, holdsTheSetGuard, takenAlong } from './cascade.js';
import { dataAtRisk } from './data.js';
import { inUseGuard } from './in-use.js';
import { contentsGuard, keepMarkerGuard, keptDependentGuard, notOursGuard } from './ownership.js';
import { issuePermit } from './permit.js';
import { runningTaskGuard } from './tasks.js';
import { stillTerminating } from './terminating.js';

export interface GuardContext extends GuardOptions {
  changes: readonly Change[];
  related: RelatedSnapshot;
  graph: LiveGraph;
}

/**
 * Runs every guard on each candidate, and on what would be deleted with it. A candidate that is already skipped stays
 * skipped. `users` are the objects other than the candidates that will exist when the pruning happens.
 */
export function guardPrunes(
  candidates: readonly Prune[],
  context: GuardContext,
  users = context.related.objects,
): Prune[] {
  if (candidates.length === 0) return [];
  const { related, changes, inventoryId, graph } = context;
  const caller = callerGuard(related.caller, graph, changes);
  const byController = groupBy(related.objects, (object) => controllerOf(object)?.uid);
  const runningTask = (object: KubeObject) => runningTaskGuard(object, byController.get(object.metadata.uid) ?? []);
  // A Job's pods are judged with their Job. A CronJob that stayed for its Job would go on starting others.
  const isOwnTask = (object: KubeObject) =>
    object.spec !== undefined && !['Job', 'CronJob'].includes(controllerOf(object)?.kind ?? '');

  let prunes = candidates.map(({ type, object: listed, skip }): Prune => {
    const object = graph.inFull(listed);
    skip ??=
      notOursGuard(object, inventoryId) ??
      (object.metadata.deletionTimestamp ? stillTerminating(object) : undefined) ??
      keepMarkerGuard(object) ??
      holdsTheSetGuard(object, changes, context.homeNamespace, graph) ??
      protectedNamespaceGuard(object, context) ??
      runningTask(object) ??
      dataGuard(object, context) ??
      takenAlong(object, graph, caller) ??
      contentsGuard(related.contents?.[object.metadata.uid ?? ''], inventoryId) ??
      dependentsGuard(object, graph, keptDependentGuard) ??
      dependentsGuard(object, graph, (owned) => (isOwnTask(owned) ? runningTask(owned) : undefined));
    return { type, object, skip };
  });

  // The manifests count too: the next deploy runs the set's migration again.
  const declared = changes.flatMap(({ ref, object }) =>
    object ? { ...object, metadata: { ...object.metadata, name: ref.name } } : [],
  );
  const operatorsOf = operatorsAmong(
    prunes.map(({ object }) => object),
    graph,
  );
  const usage = { graph, related, manifests: buildGraph(declared), operatorsOf };

  // Skipping one object can keep a user of another alive, so repeat until nothing more is skipped.
  for (let skipped = -1; skipped !== countSkipped(prunes); ) {
    skipped = countSkipped(prunes);
    const inUse = inUseGuard([...remaining(users, prunes, graph), ...declared], prunes, usage);
    const second = prunes.map((prune) => ({ ...prune, skip: prune.skip ?? inUse(prune.object) }));
    prunes = second.map((prune) => ({ ...prune, skip: prune.skip ?? holdsSkippedGuard(prune.object, second, graph) }));
  }
  return prunes;
}

export type PermittedPrune = Prune & { permit?: DeletePermit };

/** Runs the guards on the cluster as it is now, and issues a permit for each object that none of them skips. */
export function permitPrunes(
  candidates: readonly Prune[],
  context: GuardContext,
  users?: readonly KubeObject[],
): PermittedPrune[] {
  return guardPrunes(candidates, context, users).map((prune) => {
    const { type, object, skip } = prune;
    const awaitsPods = context.untilGone && (isWorkload(object) || groupKind(object) === 'CronJob.batch');
    return skip
      ? prune
      : { ...prune, permit: issuePermit(type, object, awaitsPods ? { propagation: 'Foreground' } : {}) };
  });
}

function countSkipped(prunes: readonly Prune[]): number {
  return prunes.filter(({ skip }) => skip).length;
}

function remaining(users: readonly KubeObject[], prunes: readonly Prune[], graph: LiveGraph): KubeObject[] {
  const deleted = prunes.flatMap(({ object, skip }) => (skip ? [] : [object, ...graph.deletedWith(object)]));
  const uids = new Set(deleted.map(({ metadata }) => metadata.uid));
  const skipped = prunes.flatMap(({ object, skip }) => (skip ? object : []));
  return [...skipped, ...users].filter(({ metadata }) => !uids.has(metadata.uid));
}

export function protectedNamespaceGuard(object: KubeObject, { protectedNamespaces }: GuardOptions): Skip | undefined {
  const namespace = namespaceNameOf(object) ?? object.metadata.namespace ?? '';
  if (!protectedNamespaces.includes(namespace)) return undefined;
  return { guard: 'ProtectedNamespace', message: `the namespace ${namespace} is protected` };
}

function dataGuard(object: KubeObject, { related, pruneData, graph }: GuardContext): Skip | undefined {
  const risk = pruneData ? undefined : dataAtRisk(object, related, graph);
  return risk ? { guard: 'Data', message: `${risk}. Pass --prune-data to delete it` } : undefined;
}
