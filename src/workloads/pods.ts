import { dig, digObjects, digString, type Json } from '../../model/json.js';
import type { KubeObject } from '../../model/object.js';
import { numberAt } from '../../workloads/conditions.js';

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

export function isTerminal(pod: KubeObject): boolean {
  return phaseOf(pod) === 'Succeeded' || phaseOf(pod) === 'Failed';
}

/** Evicted, preempted and terminating pods are replaced by their controller, so they say nothing of a release. */
export function isActive(pod: KubeObject): boolean {
  return !pod.metadata.deletionTimestamp && !isTerminal(pod);
}
