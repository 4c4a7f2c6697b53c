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
  ready: boolean;
  restarts: number;
  runningSince?: string;
  waiting?: { reason: string; message: string };
  exit?: Exit;
  previousExit?: Exit;
}

export function containersIn({ metadata, spec, status }: Pod): Container[] {
  const read = (container: ContainerSpec, role: Container['role'], statuses: ContainerStatus[] = []): Container => {
    const { state, lastState, ready, restartCount } = statuses.find(({ name }) => name === container.name) ?? {};
    return {
      pod: metadata.name ?? '',
      name: container.name,
      image: container.image ?? '',
      role,
      probed: container.readinessProbe !== undefined,
      ready: ready === true,
      restarts: restartCount ?? 0,
      runningSince: state?.running?.startedAt,
      waiting: state?.waiting && reasonAndMessage(state.waiting),
      exit: exitOf(state),
      previousExit: exitOf(lastState),
    };
  };
  return [
    ...(spec?.initContainers ?? []).map((container) =>
      read(container, container.restartPolicy === 'Always' ? 'sidecar' : 'init', status?.initContainerStatuses),
    ),
    ...(spec?.containers ?? []).map((container) => read(container, 'app', status?.containerStatuses)),
  ];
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

export function hasStarted({ runningSince, exit, previousExit }: Container): boolean {
  return Boolean(runningSince ?? exit ?? previousExit);
}

export function phaseOf(pod: Pod): string {
  return pod.status?.phase ?? 'Pending';
}

export function isTerminal(pod: Pod): boolean {
  return phaseOf(pod) === 'Succeeded' || phaseOf(pod) === 'Failed';
}

/** Evicted, preempted and terminating pods are replaced by their controller, so they do not count for a release. */
export function isActive(pod: Pod): boolean {
  return !pod.metadata.deletionTimestamp && !isTerminal(pod);
}
