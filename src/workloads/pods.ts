import { compareText } from '../model/text.js';
import { condition } from './conditions.js';
import type { ContainerSpec, ContainerStatus, Pod } from './types.js';

export interface Exit {
  code: number;
  reason: string;
  message: string;
  startedAt?: string;
  finishedAt?: string;
}

/** A container's spec and status, side by side. */
export interface Container {
  pod: string;
  name: string;
  image: string;
  /** A `sidecar` is an init container that keeps running. */
  role: 'init' | 'sidecar' | 'app';
  probed: boolean;
  hasLivenessProbe: boolean;
  ready: boolean;
  restarts: number;
  runningSince?: string;
  waiting?: { reason: string; message: string };
  exit?: Exit;
  previousExit?: Exit;
  /** Whether the kubelet restarts it after its latest exit, or after a failure if it has not exited yet. */
  isRestarted: boolean;
}

export function containersIn(pod: Pod): Container[] {
  const { metadata, spec, status } = pod;
  const read = (container: ContainerSpec, role: Container['role'], statuses: ContainerStatus[] = []): Container => {
    const { state, lastState, ready, restartCount } = statuses.find(({ name }) => name === container.name) ?? {};
    return {
      pod: metadata.name ?? '',
      name: container.name,
      image: container.image ?? '',
      role,
      probed: container.readinessProbe !== undefined,
      hasLivenessProbe: container.livenessProbe !== undefined,
      ready: ready === true,
      restarts: restartCount ?? 0,
      runningSince: state?.running?.startedAt,
      waiting: state?.waiting && reasonAndMessage(state.waiting),
      exit: exitOf(state),
      previousExit: exitOf(lastState),
      isRestarted: restartsAfter(pod, container, state?.terminated ?? lastState?.terminated),
    };
  };
  return [
    ...(spec?.initContainers ?? []).map((container) =>
      read(container, container.restartPolicy === 'Always' ? 'sidecar' : 'init', status?.initContainerStatuses),
    ),
    ...(spec?.containers ?? []).map((container) => read(container, 'app', status?.containerStatuses)),
  ];
}

/** A container's own restart rules come first, then its own policy, then the pod's. */
function restartsAfter(
  pod: Pod,
  container: ContainerSpec,
  exit: { exitCode: number; reason?: string } = { exitCode: 1 },
): boolean {
  if (exit.reason === 'RestartingAllContainers' || condition(pod, 'AllContainersRestarting', 'True')) return true;
  const matchesRule = container.restartPolicyRules?.some(
    ({ exitCodes }) => (exitCodes?.values ?? []).includes(exit.exitCode) === (exitCodes?.operator === 'In'),
  );
  const policy = container.restartPolicy ?? pod.spec?.restartPolicy ?? 'Always';
  return matchesRule || policy === 'Always' || (policy === 'OnFailure' && exit.exitCode !== 0);
}

export function statusesOf({ status }: Pod): ContainerStatus[] {
  return [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
}

function reasonAndMessage({ reason = '', message = '' }) {
  return { reason, message: message.trim() };
}

function exitOf(state: ContainerStatus['state']): Exit | undefined {
  if (!state?.terminated) return undefined;
  const { exitCode, startedAt, finishedAt } = state.terminated;
  // A container that never started has null for its times.
  return {
    ...reasonAndMessage(state.terminated),
    code: exitCode,
    startedAt: startedAt ?? undefined,
    finishedAt: finishedAt ?? undefined,
  };
}

/** How long the container ran before this exit. NaN if that is unknown. */
export function runMsOf(exit: Exit | undefined): number {
  return Date.parse(exit?.finishedAt ?? '') - Date.parse(exit?.startedAt ?? '');
}

export function hasStarted({ runningSince, exit, previousExit }: Container): boolean {
  return Boolean(runningSince ?? exit ?? previousExit);
}

export function sortNewestFirst(pods: readonly Pod[]): Pod[] {
  return pods.toSorted((a, b) => compareText(b.metadata.creationTimestamp, a.metadata.creationTimestamp));
}

export function phaseOf(pod: Pod): string {
  return pod.status?.phase ?? 'Pending';
}

/** Whether a kubelet has reported on it. */
export function isAdmitted(pod: Pod): boolean {
  return pod.status?.startTime !== undefined || statusesOf(pod).length > 0;
}

export function isReady(pod: Pod): boolean {
  return condition(pod, 'Ready', 'True') !== undefined;
}

export function isTerminal(pod: Pod): boolean {
  return phaseOf(pod) === 'Succeeded' || phaseOf(pod) === 'Failed';
}

/** Evicted, preempted and terminating pods are replaced by their controller, so they do not count for a release. */
export function isActive(pod: Pod): boolean {
  return !pod.metadata.deletionTimestamp && !isTerminal(pod);
}

export function hasCrashed(pod: Pod): boolean {
  return isActive(pod) && containersIn(pod).some(({ restarts }) => restarts > 0);
}

/**
 * Whether the pod was ready until its node stopped being ready. The node controller then turns `Ready` off and leaves
 * the rest of the status as it was, whereas a kubelet gives a reason. A pod that was not ready shows no such sign.
 */
export function isOnLostNode(pod: Pod): boolean {
  const isMarked = condition(pod, 'Ready', 'False')?.reason === '';
  return isMarked && !isTerminal(pod) && condition(pod, 'ContainersReady', 'True') !== undefined;
}
