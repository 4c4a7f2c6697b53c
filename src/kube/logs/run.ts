import { dig, digObjects, digString, type JsonObject } from '../../model/json.js';
import type { KubeObject } from '../../model/object.js';
import type { LogAddress } from '../cluster.js';

/** Where to find the log of one container instance. `previous` means that it exited and the container has restarted. */
export type RunState = 'running' | 'ended' | 'previous' | 'gone';

/** The ID of the container instance that the address currently refers to, or undefined if there is none yet. */
export function currentRun(pod: KubeObject, { container, previous }: LogAddress): string | undefined {
  const status = statusOf(pod, container);
  const last = digString(status, 'lastState', 'terminated', 'containerID');
  return previous || dig(status, 'state', 'waiting') ? last : digString(status, 'containerID');
}

export function runState(pod: KubeObject | undefined, container: string, run: string): RunState {
  const status = pod && statusOf(pod, container);
  if (status?.containerID === run) {
    if (dig(status, 'state', 'terminated')) return 'ended';
    // When a node is lost, its pods are marked as failed but their container statuses are not updated.
    if (dig(status, 'state', 'running')) return hasEnded(pod) ? 'ended' : 'running';
  }
  return dig(status, 'lastState', 'terminated', 'containerID') === run ? 'previous' : 'gone';
}

export function hasEnded(pod: KubeObject | undefined): boolean {
  return ['Succeeded', 'Failed'].includes(digString(pod, 'status', 'phase') ?? '');
}

export function hasContainer(pod: KubeObject, container: string): boolean {
  return specOf(pod, container) !== undefined;
}

export function mayRestart(pod: KubeObject, container: string): boolean {
  return dig(pod, 'spec', 'restartPolicy') !== 'Never' || specOf(pod, container)?.restartPolicy !== undefined;
}

function specOf(pod: KubeObject, container: string): JsonObject | undefined {
  return ['containers', 'initContainers', 'ephemeralContainers']
    .flatMap((list) => digObjects(pod, 'spec', list))
    .find(({ name }) => name === container);
}

function statusOf(pod: KubeObject, container: string): JsonObject | undefined {
  return ['containerStatuses', 'initContainerStatuses', 'ephemeralContainerStatuses']
    .flatMap((list) => digObjects(pod, 'status', list))
    .find(({ name }) => name === container);
}
