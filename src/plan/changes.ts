// The first of the two pure planning steps. build-plan.ts is the second.
import type { Problem } from '../model/errors.js';
import { groupKind, type ObjectRef } from '../model/object.js';
import type { Resource } from '../model/resource.js';
import { setIdOf } from '../model/scope.js';
import { runsToCompletion } from '../workloads/tasks.js';
import { planChange, type ResourceChange } from './change.js';
import { matchLiveObjects } from './live-resources.js';
import type { PlanOptions } from './options.js';
import { changePermissions, likelyPermissions } from './permissions.js';
import type { Notice } from './plan.js';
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
  unfinishedTasks: readonly UnfinishedTask[];
  /** To be checked with access reviews. */
  requiredPermissions: readonly Permission[];
  /** Known to be missing, because a read was forbidden. */
  missingPermissions: readonly Permission[];
  problems: readonly Problem[];
  notices: readonly Notice[];
}

export function planChanges(input: DeployInput, snapshot: ResourceSnapshot, options: PlanOptions): PlannedChanges {
  const { readable, unreadable, missingPermissions, problems, notices } = matchLiveObjects(input.resources, snapshot);
  const context = {
    ...options,
    setId: setIdOf(options.scope),
    inventoryId: snapshot.inventory?.id,
    pods: foundIn(snapshot.jobPods).map(({ object }) => object),
  };
  const changes = readable.map(({ resource, live }) => planChange(resource, live, context));

  for (const listing of [...snapshot.tasks, ...snapshot.jobPods]) {
    if (listing.state === 'found') continue;
    const { type, namespace, forbidden, message } = listing;
    // An account that runs no task of this kind does not need to see the earlier ones.
    const isNeeded = input.resources.some(
      ({ ref, object }) =>
        ref.namespace === namespace && groupKind(ref) === groupKind(type) && runsToCompletion(object),
    );
    if (!forbidden) problems.push({ message: `${groupKind(type)} could not be read: ${message}` });
    else if (isNeeded) missingPermissions.push({ verb: 'list', type, namespace, name: '' });
  }

  const unfinished = findUnfinishedTasks(changes, snapshot, options);
  return {
    resources: input.resources,
    filtered: input.filtered,
    changes,
    unfinishedTasks: unfinished.tasks,
    requiredPermissions: [...changePermissions(changes, options), ...unreadable.flatMap(likelyPermissions)],
    missingPermissions,
    problems: [...problems, ...unfinished.problems],
    notices: [...notices, ...unfinished.notices],
  };
}
