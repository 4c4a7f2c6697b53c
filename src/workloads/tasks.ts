import type { Directives } from '../model/directives.js';
import { dig, digObjects, digString, type JsonObject } from '../model/json.js';
import { groupKind, type KubeObject } from '../model/object.js';
import { TASK_OUTCOME } from '../model/stored-keys.js';
import { controlledBy } from './owners.js';

export function isJob(object: KubeObject): boolean {
  return groupKind(object) === 'Job.batch';
}

/** A Job, or a Pod that is not restarted after it succeeds. */
export function runsToCompletion(object: KubeObject): boolean {
  if (groupKind(object) !== 'Pod') return isJob(object);
  return ['Never', 'OnFailure'].includes(digString(object, 'spec', 'restartPolicy') ?? '');
}

export function isTask(object: KubeObject, { phase }: Directives): boolean {
  return isJob(object) ? phase === 'predeploy' || phase === 'postdeploy' : runsToCompletion(object);
}

/**
 * `pending`: nothing runs as far as the status shows, but something may start at any moment.
 * `stuck`: nothing runs, and the status says why nothing will.
 */
export type TaskState = 'succeeded' | 'failed' | 'running' | 'pending' | 'stuck';

export function hasEnded(state: TaskState): boolean {
  return state === 'succeeded' || state === 'failed';
}

/** Where a live Pod or Job stands. `pods` has to include a Job's own. */
export function taskStateOf(live: KubeObject, pods: readonly KubeObject[]): TaskState {
  const outcome = live.metadata.annotations?.[TASK_OUTCOME];
  if (outcome === 'succeeded' || outcome === 'failed') return outcome;
  const { annotations = {} } = live.metadata;
  const mainContainer = annotations['davit/main-container'] ?? annotations['krane.shopify.io/main-container'];
  if (!isJob(live)) return podState(live, mainContainer);

  const states = controlledBy(live, pods).map((pod) => podState(pod, mainContainer));
  // Before Kubernetes 1.31, a Job that passed its deadline is Failed while its pods are still shutting down.
  if (states.includes('running')) return 'running';
  if (holds(live, 'Complete')) return 'succeeded';
  if (holds(live, 'Failed')) return 'failed';
  if (states.includes('pending')) return 'pending';
  return states.includes('stuck') || holds(live, 'Suspended') ? 'stuck' : 'pending';
}

/** Whether a Pod or Job is stuck with none of its work begun, so that deleting it loses nothing. */
export function neverStarted(live: KubeObject, pods: readonly KubeObject[]): boolean {
  if (taskStateOf(live, pods) !== 'stuck' || holds(live, 'Suspended')) return false;
  if (dig(live, 'status', 'succeeded') || dig(live, 'status', 'failed')) return false;
  const statuses = (isJob(live) ? controlledBy(live, pods) : [live]).flatMap((pod) => [
    ...digObjects(pod, 'status', 'initContainerStatuses'),
    ...digObjects(pod, 'status', 'containerStatuses'),
  ]);
  return !statuses.some(({ containerID }) => containerID);
}

const CANNOT_START = /^(ErrImage|ImagePullBackOff|InvalidImageName|CreateContainer|RunContainerError|CrashLoopBackOff)/;

function podState(pod: KubeObject, mainContainer: string | undefined): TaskState {
  const phase = digString(pod, 'status', 'phase');
  const containers = digObjects(pod, 'status', 'containerStatuses');
  const exitCode = dig(
    containers.find(({ name }) => name === mainContainer),
    'state',
    'terminated',
    'exitCode',
  );
  if (exitCode === 0 || phase === 'Succeeded') return 'succeeded';
  if (phase === 'Failed' || (exitCode !== undefined && dig(pod, 'spec', 'restartPolicy') === 'Never')) return 'failed';

  const sidecars = digObjects(pod, 'spec', 'initContainers').filter(({ restartPolicy }) => restartPolicy === 'Always');
  const init = digObjects(pod, 'status', 'initContainerStatuses');
  const working = [
    ...init.filter(({ name }) => !sidecars.some((sidecar) => sidecar.name === name)),
    ...containers.filter(({ name }) => mainContainer === undefined || name === mainContainer),
  ];
  if (working.some((status) => dig(status, 'state', 'running'))) return 'running';
  const unschedulable = digObjects(pod, 'status', 'conditions').some(({ reason }) => reason === 'Unschedulable');
  return unschedulable || [...init, ...containers].some(cannotStart) ? 'stuck' : 'pending';
}

function cannotStart(status: JsonObject): boolean {
  return CANNOT_START.test(digString(status, 'state', 'waiting', 'reason') ?? '');
}

function holds(object: KubeObject, condition: string): boolean {
  return digObjects(object, 'status', 'conditions').some(({ type, status }) => type === condition && status === 'True');
}
