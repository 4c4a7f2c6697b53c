// The kubelet reports a pod's phase about a second after its containers' exit, and the Job controller takes another.
import { condition, conditionsOf } from './conditions.js';
import { type Container, containersIn, phaseOf } from './pods.js';
import { isJob } from './task-ending.js';
import type { Job, Pod } from './types.js';

/** A deadline runs on until the success is recorded. This allows for a slow controller, and for a node's clock. */
const DEADLINE_MARGIN_MS = 30_000;
const JOB_CONTROLLER = 'kubernetes.io/job-controller';

/**
 * Whether a Pod or Job has done all of its work, and will be recorded as succeeded unless someone interferes from now
 * on. `pods` are a Job's own.
 */
export function isCertainToSucceed(live: Job | Pod, pods: readonly Pod[]): boolean {
  if (!isJob(live)) return hasDoneItsWork(live as Pod);
  const [pod, another] = pods;
  return pod !== undefined && !another && hasDoneItsWork(pod) && isDecidedBy(live as Job, pod);
}

function hasDoneItsWork(pod: Pod): boolean {
  // A process that exits 0 on SIGTERM has not finished its work.
  const isDisrupted =
    pod.metadata.deletionTimestamp || pod.status?.reason || condition(pod, 'DisruptionTarget', 'True');
  if (isDisrupted || !containersIn(pod).every(isDone)) return false;
  if (phaseOf(pod) === 'Succeeded') return true;
  return (
    phaseOf(pod) !== 'Failed' &&
    hasExitedByItself(pod) &&
    isClearOfDeadline(pod, pod.status?.startTime, pod.spec?.activeDeadlineSeconds)
  );
}

/** A native sidecar's exit code does not count, but until it has stopped it may be flushing what the others wrote. */
function isDone({ role, exit, isRestarted }: Container): boolean {
  return exit !== undefined && (role === 'sidecar' || (exit.code === 0 && !isRestarted));
}

/**
 * When the kubelet itself stops a pod, it withholds the reason for as long as the phase. Two conditions tell sooner:
 * `Ready` names the phase that it has decided on, and a pod that it stopped has lost its sandbox with its containers.
 */
function hasExitedByItself(pod: Pod): boolean {
  const hasSandbox = condition(pod, 'PodReadyToStartContainers', 'True') !== undefined;
  return hasSandbox && condition(pod, 'Ready', 'False')?.reason === 'PodCompleted';
}

/** Whether the Job controller will do nothing with this pod's success but count it, and call the Job complete. */
function isDecidedBy(job: Job, pod: Pod): boolean {
  const { completions, parallelism, completionMode, successPolicy, suspend, managedBy, activeDeadlineSeconds } =
    job.spec ?? {};
  const needsOnePod = completions === 1 && parallelism !== 0 && completionMode !== 'Indexed' && !successPolicy;
  const isLeftAlone = !job.metadata.deletionTimestamp && !suspend && (managedBy ?? JOB_CONTROLLER) === JOB_CONTROLLER;
  const isOpen = conditionsOf(job).every(({ type, status }) => status !== 'True' || type === 'SuccessCriteriaMet');
  return (
    needsOnePod &&
    isLeftAlone &&
    isOpen &&
    isFirstAttempt(job, pod) &&
    isClearOfDeadline(pod, job.status?.startTime, activeDeadlineSeconds)
  );
}

/** The controller looks for a failure before a success, so `backoffLimit` or `podFailurePolicy` could still fail it. */
function isFirstAttempt({ status }: Job, pod: Pod): boolean {
  const hasFailedPod = status?.failed || status?.uncountedTerminatedPods?.failed?.length;
  return !hasFailedPod && containersIn(pod).every(({ restarts }) => restarts === 0);
}

function isClearOfDeadline(pod: Pod, startTime: string | undefined, deadlineSeconds: number | undefined): boolean {
  if (deadlineSeconds === undefined) return true;
  const exitedAt = Math.max(...containersIn(pod).map(({ exit }) => Date.parse(exit?.finishedAt ?? '')));
  return exitedAt + DEADLINE_MARGIN_MS <= Date.parse(startTime ?? '') + deadlineSeconds * 1000;
}
