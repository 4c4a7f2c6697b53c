// The first of the two pure planning steps. build-plan.ts is the second.
import type { Problem } from '../model/errors.js';
import { groupKind, type ObjectRef, refKey } from '../model/object.js';
import type { Resource } from '../model/resource.js';
import { setIdOf } from '../model/scope.js';
import { runsToCompletion } from '../workloads/tasks.js';
import { planChange, type ResourceChange } from './change.js';
import { DEPENDS_ON } from './graph/depends-on.js';
import { buildGraph, type Graph } from './graph/graph.js';
import { retirePermissions } from './helm/retire.js';
import { helmOrigins } from './helm/takeover.js';
import { matchLiveObjects } from './live-resources.js';
import { skipNotices, splitTasks, unlessRepeated } from './no-tasks.js';
import { splitUncompared } from './not-compared.js';
import type { PlanOptions } from './options.js';
import { orderChanges, type Remark } from './order/write-order.js';
import { changePermissions, likelyPermissions } from './permissions.js';
import type { Notice } from './plan.js';
import { locateIn } from './problems.js';
import { matchRecreated } from './recreate-flag.js';
import { foundIn, type Permission, type ResourceSnapshot } from './snapshot.js';
import { findUnfinishedTasks, type UnfinishedTask } from './unfinished-tasks.js';

export interface DeployInput {
  resources: readonly Resource[];
  /** Objects of the input that are neither written nor pruned. */
  filtered: readonly ObjectRef[];
}

/** The changes of a deploy, before their dry runs and before anything is known about pruning. */
export interface PlannedChanges extends DeployInput {
  changes: readonly ResourceChange[];
  /** Those of the resources that `--no-tasks` leaves out. */
  skipped: readonly Resource[];
  /** Those that a read-only preview cannot compare. */
  uncompared: readonly Resource[];
  /** The graph of the manifests. */
  graph: Graph;
  unfinishedTasks: readonly UnfinishedTask[];
  /** To be checked with access reviews. */
  requiredPermissions: readonly Permission[];
  /** Known to be missing, because a read was forbidden. */
  missingPermissions: readonly Permission[];
  problems: readonly Problem[];
  notices: readonly Notice[];
}

export function planChanges(input: DeployInput, snapshot: ResourceSnapshot, options: PlanOptions): PlannedChanges {
  const { kept, skipped } = splitTasks(input.resources, options);
  const { compared, uncompared } = splitUncompared(kept, snapshot, options);
  const { readable, unreadable, missingPermissions, problems, notices } = matchLiveObjects(compared, snapshot);
  const context = {
    ...options,
    setId: setIdOf(options.scope),
    inventoryId: snapshot.inventory?.id,
    pods: foundIn(snapshot.jobPods).map(({ object }) => object),
  };
  const recreated = matchRecreated(options.recreate ?? [], input.resources, skipped);
  const plan = options.tasks === false ? unlessRepeated : planChange;
  const originOf = helmOrigins(options.helm);
  const unordered = readable.map(({ resource, live }) =>
    plan(resource, live, {
      ...context,
      recreate: recreated.keys.has(refKey(resource.ref)),
      fromHelm: live && originOf(live),
    }),
  );
  const graph = buildGraph([...unordered, ...skipped, ...uncompared].map(({ object }) => object));
  const { changes, ...order } = orderChanges(unordered, graph, options);
  const locate = locateIn(input.resources);
  const atDependsOn = ({ ref, message }: Remark) => locate(ref, message, ['metadata', 'annotations', DEPENDS_ON]);

  for (const listing of [...snapshot.tasks, ...snapshot.jobPods]) {
    if (listing.state === 'found') continue;
    const { type, namespace, forbidden, message } = listing;
    // An account that runs no task of this kind does not need to see the earlier ones.
    const isNeeded = kept.some(
      ({ ref, object }) =>
        ref.namespace === namespace && groupKind(ref) === groupKind(type) && runsToCompletion(object),
    );
    if (!forbidden) problems.push({ message: `${groupKind(type)} could not be read: ${message}` });
    else if (isNeeded && !options.isReadOnly) missingPermissions.push({ verb: 'list', type, namespace, name: '' });
  }

  const unfinished = findUnfinishedTasks(changes, snapshot, options);
  return {
    resources: input.resources,
    filtered: input.filtered,
    changes,
    skipped,
    uncompared,
    graph,
    unfinishedTasks: unfinished.tasks,
    requiredPermissions: [
      ...changePermissions(
        changes.filter(({ isTypeGuessed }) => !isTypeGuessed),
        options,
      ),
      ...unreadable.flatMap(likelyPermissions),
      ...retirePermissions(options.helm),
    ],
    missingPermissions,
    problems: [...problems, ...recreated.problems, ...order.problems.map(atDependsOn), ...unfinished.problems],
    notices: [
      ...(options.resumes === undefined ? skipNotices(skipped, kept) : []),
      ...notices,
      ...order.warnings.map((warning): Notice => ({ level: 'warning', ...atDependsOn(warning) })),
      ...unfinished.notices,
    ],
  };
}
