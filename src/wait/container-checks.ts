import type { Cluster } from '../kube/cluster.js';
import type { KubeObject } from '../model/object.js';

/** One question to a node: does this container keep running? */
export interface ContainerRunningCheck {
  /** `unknown` if the node cannot be asked. */
  state: 'asking' | 'running' | 'ended' | 'unknown';
  /** Calls back when the answer comes. Returns the way to stop. */
  subscribe(listener: () => void): () => void;
}

export type TakePulse = (pod: KubeObject, container: string, ms: number) => ContainerRunningCheck;

/** Each is an open stream, so a larger rollout is sampled. */
const AT_ONCE = 100;

/** Asks once for each container. */
export function createPulses(cluster: Cluster, mayReadLogs: boolean, signal: AbortSignal): TakePulse {
  const pulses = new Map<string, ContainerRunningCheck>();
  let asking = 0;

  const ask: TakePulse = ({ metadata: { namespace = '', name = '' } }, container, ms) => {
    const listeners = new Set<() => void>();
    const pulse: ContainerRunningCheck = {
      state: 'unknown',
      subscribe(listener) {
        listeners.add(listener);
        return () => listeners.delete(listener);
      },
    };
    if (!mayReadLogs || asking >= AT_ONCE) return pulse;
    asking++;
    pulse.state = 'asking';
    void cluster
      .keepsRunning({ namespace, name, container }, ms, { signal })
      .catch(() => undefined)
      .then((runs) => {
        asking--;
        pulse.state = runs === undefined ? 'unknown' : runs ? 'running' : 'ended';
        for (const listener of listeners) listener();
      });
    return pulse;
  };

  return (pod, container, ms) => {
    const key = `${pod.metadata.uid}/${container}`;
    const pulse = pulses.get(key) ?? ask(pod, container, ms);
    pulses.set(key, pulse);
    return pulse;
  };
}
