import { dig, digObjects, digString, type Json } from '../../model/json.js';
import type { KubeObject } from '../../model/object.js';
import { numberAt } from '../../workloads/conditions.js';
import type { Cause } from '../health.js';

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

export function containersIn(pod: KubeObject): Container[] {
  const read = (specs: string, statuses: string) =>
    digObjects(pod, 'spec', specs).map((spec): Container => {
      const status = digObjects(pod, 'status', statuses).find(({ name }) => name === spec.name);
      const waiting = dig(status, 'state', 'waiting');
      return {
        pod: pod.metadata.name ?? '',
        name: digString(spec, 'name') ?? '',
        image: digString(spec, 'image') ?? '',
        role: specs === 'containers' ? 'app' : spec.restartPolicy === 'Always' ? 'sidecar' : 'init',
        probed: spec.readinessProbe !== undefined,
        ready: status?.ready === true,
        restarts: numberAt(status, 'restartCount') ?? 0,
        runningSince: digString(status, 'state', 'running', 'startedAt'),
        waiting: waiting ? wordsOf(waiting) : undefined,
        exit: exitOf(dig(status, 'state', 'terminated')),
        previousExit: exitOf(dig(status, 'lastState', 'terminated')),
      };
    });
  return [...read('initContainers', 'initContainerStatuses'), ...read('containers', 'containerStatuses')];
}

function wordsOf(state: Json) {
  return { reason: digString(state, 'reason') ?? '', message: digString(state, 'message')?.trim() ?? '' };
}

function exitOf(state: Json | undefined): Exit | undefined {
  if (!state) return undefined;
  return {
    ...wordsOf(state),
    code: numberAt(state, 'exitCode') ?? 0,
    startedAt: digString(state, 'startedAt'),
    finishedAt: digString(state, 'finishedAt'),
  };
}

export function hasStarted({ runningSince, exit, previousExit }: Container): boolean {
  return Boolean(runningSince ?? exit ?? previousExit);
}

export function phaseOf(pod: KubeObject): string {
  return digString(pod, 'status', 'phase') ?? 'Pending';
}

export function hasEnded(pod: KubeObject): boolean {
  return phaseOf(pod) === 'Succeeded' || phaseOf(pod) === 'Failed';
}

/** Evicted, preempted and terminating pods are replaced by their controller, so they say nothing of a release. */
export function isActive(pod: KubeObject): boolean {
  return !pod.metadata.deletionTimestamp && !hasEnded(pod);
}

export function describeContainer({ role, name }: Container): string {
  return `${role === 'init' ? 'init container' : 'container'} ${name}`;
}

/** What a container's end says, with `reason` for the plain case of a process that exited. */
export function exitCause(container: Container, exit: Exit, reason: string): Cause {
  const who = describeContainer(container);
  const culprit = { pod: container.pod, container: container.name, previous: exit !== container.exit };
  const evidence = { exitCode: exit.code, culprit };
  if (exit.reason === 'OOMKilled') {
    const hint = 'Raise its memory limit, or make it use less.';
    return { reason: 'OutOfMemory', message: `${who} ran out of memory and was killed`, hint, ...evidence };
  }
  if (exit.reason === 'StartError' || exit.reason === 'ContainerCannotRun') {
    return { ...startCause(container, exit.message), ...evidence };
  }
  const hint =
    exit.code === 0
      ? 'This container has to keep running. Work that ends belongs in a Job.'
      : 'Mend what the log shows, then deploy again.';
  return { reason, message: `${who} exited with code ${exit.code}`, hint, ...evidence };
}

export function startCause(container: Container, detail: string): Cause {
  const cause = detail.replace(/^.*unable to start container process: (error during container init: )?/s, '');
  return {
    reason: 'ContainerCannotStart',
    message: `${describeContainer(container)} cannot start: ${cause}`,
    hint: 'Check its command, and that the image has that program.',
  };
}
