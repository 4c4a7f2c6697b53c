import type { Directives } from '../model/directives.js';
import { groupKind, type KubeObject } from '../model/object.js';
import { condition } from './conditions.js';
import { controlledBy } from './owners.js';
import { isTerminal, statusesOf } from './pods.js';
import { isJob, mainContainerEnding, mainContainerOf, recordedEnding, taskEnding } from './task-ending.js';
import type { Job, Pod } from './types.js';
import { isWorkflow, workflowState } from './workflow.js';

/** A Job, an Argo Workflow, or a Pod that is not restarted after it succeeds. */
export function runsToCompletion(object: KubeObject): boolean {
  if (groupKind(object) !== 'Pod') return isJob(object) || isWorkflow(object);
  return ['Never', 'OnFailure'].includes((object as Pod).spec?.restartPolicy ?? '');
}

export function isTask(object: KubeObject, { phase, isNoTask }: Directives): boolean {
  if (isNoTask) return false;
  return runsToCompletion(object) && (groupKind(object) === 'Pod' || phase === 'predeploy' || phase === 'postdeploy');
}

/**
 * `pending`: the status shows nothing running, but a container may start at any moment.
 * `stuck`: nothing is running, and the status says why nothing will start.
 */
export type TaskState = 'succeeded' | 'failed' | Activity;
type Activity = 'running' | 'pending' | 'stuck';

export function hasEnded(state: TaskState): boolean {
  return state === 'succeeded' || state === 'failed';
}

/**
 * The state of a live Pod, Job or Workflow. It has ended once its result is known and its work has stopped, so that
 * another run may start. `pods` must include a Job's own.
 */
export function taskStateOf(live: KubeObject, pods: readonly KubeObject[]): TaskState {
  if (isWorkflow(live)) return workflowState(live);
  const mainContainer = mainContainerOf(live);
  const ownPods = isJob(live) ? controlledBy(live, pods) : [];
  const ending = taskEnding(live, ownPods, mainContainer);
  const activity = isJob(live) ? jobActivity(live, ownPods, mainContainer) : podActivity(live, mainContainer);
  // A task that davit has stopped starts nothing more, but another pod's main container takes time to shut down.
  const isWorking = activity === 'running' && mainContainer !== undefined;
  if (ending && recordedEnding(live) && !isWorking) return ending.state;
  return activity ?? ending?.state ?? 'pending';
}

/** Whether a Pod or Job is stuck before any of its work began, so that deleting it loses nothing. */
export function neverStarted(live: KubeObject, pods: readonly KubeObject[]): boolean {
  if (taskStateOf(live, pods) !== 'stuck' || condition(live, 'Suspended', 'True')) return false;
  const { succeeded, failed } = (live as Job).status ?? {};
  if (succeeded || failed) return false;
  const ownPods = isJob(live) ? controlledBy(live, pods) : [live];
  return !ownPods.flatMap((pod) => workStatuses(pod, mainContainerOf(live))).some(({ containerID }) => containerID);
}

/** Whether one of a Job's pods has succeeded. The status does not count a pod that its sidecar keeps running. */
export function hasSucceededInPart(live: KubeObject, pods: readonly KubeObject[]): boolean {
  if (!isJob(live)) return false;
  const hasSucceeded = (pod: Pod) => mainContainerEnding(pod, mainContainerOf(live))?.state === 'succeeded';
  return Boolean((live as Job).status?.succeeded) || controlledBy(live, pods).some(hasSucceeded);
}

/** Undefined once the Job has stopped for good. Until its controller says so, it may start another pod. */
function jobActivity(job: Job, pods: Pod[], mainContainer: string | undefined): Activity | undefined {
  const activities = pods.map((pod) => podActivity(pod, mainContainer));
  // Before Kubernetes 1.31, a Job that passed its deadline is Failed while its pods are still shutting down.
  if (activities.includes('running')) return 'running';
  if (condition(job, 'Complete', 'True') || condition(job, 'Failed', 'True')) return undefined;
  if (activities.includes('pending')) return 'pending';
  return activities.includes('stuck') || condition(job, 'Suspended', 'True') ? 'stuck' : 'pending';
}

const CANNOT_START = /^(ErrImage|ImagePullBackOff|InvalidImageName|CreateContainer|RunContainerError|CrashLoopBackOff)/;

/** Undefined once the pod's work has stopped for good. */
function podActivity(pod: Pod, mainContainer: string | undefined): Activity | undefined {
  if (isTerminal(pod) || mainContainerEnding(pod, mainContainer)) return undefined;
  if (workStatuses(pod, mainContainer).some(({ state }) => state?.running)) return 'running';
  const isUnschedulable = pod.status?.conditions?.some(({ reason }) => reason === 'Unschedulable');
  const cannotStart = statusesOf(pod).some(({ state }) => CANNOT_START.test(state?.waiting?.reason ?? ''));
  return isUnschedulable || cannotStart ? 'stuck' : 'pending';
}

/** The statuses of the containers that do a task's work, which leaves out its sidecars. */
function workStatuses({ spec, status }: Pod, mainContainer: string | undefined) {
  const sidecars = (spec?.initContainers ?? []).filter(({ restartPolicy }) => restartPolicy === 'Always');
  return [
    ...(status?.initContainerStatuses ?? []).filter(({ name }) => !sidecars.some((sidecar) => sidecar.name === name)),
    ...(status?.containerStatuses ?? []).filter(({ name }) => mainContainer === undefined || name === mainContainer),
  ];
}
