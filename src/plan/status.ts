// What `status` compares and judges. It has no stages, since it neither writes nor waits.
import { describeRef, groupKind, type ObjectRef, refOf } from '../model/object.js';
import type { Resource } from '../model/resource.js';
import { TASK_OF_SET } from '../model/stored-keys.js';
import { isWorkloadOrPod } from '../workloads/rollout.js';
import { hasEnded, type TaskState, taskStateOf } from '../workloads/tasks.js';
import { type ChangeContext, planChange, type ResourceChange } from './change.js';
import { matchLiveObjects } from './live-resources.js';
import type { LiveObject, Notice } from './plan.js';
import { foundIn, type ResourceSnapshot } from './snapshot.js';

/** The change that would put each readable object back. One that every deploy replaces is compared like any other. */
export function planComparisons(
  resources: readonly Resource[],
  snapshot: ResourceSnapshot,
  context: Omit<ChangeContext, 'pods'>,
): { changes: ResourceChange[]; notices: Notice[] } {
  const { readable, notices } = matchLiveObjects(resources, snapshot);
  const changes = readable.map(({ resource, live }) => {
    const { method, ...rest } = resource.directives;
    const directives = method === 'replace-force' ? rest : resource.directives;
    return planChange({ ...resource, directives }, live, { ...context, pods: [] });
  });
  return { changes, notices };
}

/** The set's tasks that have not ended, and those of `latest`, which names them as `Kind/name`. */
export function tasksToShow(
  { tasks, jobPods }: ResourceSnapshot,
  setId: string,
  latest: readonly string[],
): (LiveObject & { state: TaskState })[] {
  const pods = foundIn(jobPods).map(({ object }) => object);
  return foundIn(tasks).flatMap((task) => {
    const ref = refOf(task.object);
    const state = taskStateOf(task.object, pods);
    const isOurs = task.object.metadata.labels?.[TASK_OF_SET] === setId;
    // A hook that its policy has deleted may take a while to go.
    const isLatest = latest.includes(describeRef(ref)) && !task.object.metadata.deletionTimestamp;
    return isOurs && (!hasEnded(state) || isLatest) ? { ...task, state } : [];
  });
}

/** Whether its absence is an outage, and not only drift. */
export function runsPods(ref: ObjectRef): boolean {
  return isWorkloadOrPod(ref) || ['Rollout.argoproj.io', 'Service.serving.knative.dev'].includes(groupKind(ref));
}
