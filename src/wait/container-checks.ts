import type { ContainerCheck, ContainerCheckResult } from '../health/evaluate.js';
import type { Cluster } from '../kube/cluster.js';
import { refOf } from '../model/object.js';
import type { Pod } from '../workloads/types.js';
/** Asks nodes whether containers keep running, once for each container. A node knows before the pod's status does. */
export interface ContainerChecks {
  resultFor(pod: Pod, container: string): ContainerCheckResult | undefined;
  /**
   * Calls back when the node answers, and returns the function that unsubscribes. Undefined if the result is known
   * already.
   */
  start(check: ContainerCheck, listener: () => void): (() => void) | undefined;
}

/** Each check holds a log stream open, so a larger rollout is only sampled. */
const MAX_IN_FLIGHT = 100;

export function createContainerChecks(cluster: Cluster, mayReadLogs: boolean, signal: AbortSignal): ContainerChecks {
  const results = new Map<string, ContainerCheckResult>();
  const inFlight = new Map<string, Set<() => void>>();
  const keyOf = (pod: Pod, container: string) => `${pod.metadata.uid}/${container}`;

  async function ask(key: string, { pod, container, ms }: ContainerCheck) {
    const listeners = new Set<() => void>();
    inFlight.set(key, listeners);
    const { namespace, name } = refOf(pod);
    const runs = await cluster.keepsRunning({ namespace, name, container }, ms, { signal }).catch(() => undefined);
    inFlight.delete(key);
    results.set(key, runs === undefined ? 'unknown' : runs ? 'running' : 'exited');
    for (const listener of listeners) listener();
  }

  return {
    resultFor: (pod, container) => (mayReadLogs ? results.get(keyOf(pod, container)) : 'unknown'),
    start(check, listener) {
      const key = keyOf(check.pod, check.container);
      if (!results.has(key) && !inFlight.has(key)) {
        if (inFlight.size < MAX_IN_FLIGHT) void ask(key, check);
        else results.set(key, 'unknown');
      }
      const listeners = inFlight.get(key)?.add(listener);
      return listeners && (() => listeners.delete(listener));
    },
  };
}
