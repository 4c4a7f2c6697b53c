import type { Cluster } from '../kube/cluster.js';
import { type Informer, startInformer } from '../kube/informer.js';
import { unlessAborted } from '../model/abort.js';
import { messageOf } from '../model/errors.js';
import { groupKind } from '../model/object.js';
import { type ResourceType, TYPES } from '../model/resource-type.js';
import { askClock, type ClusterClock } from './cluster-clock.js';
import { createPulses, type TakePulse } from './container-checks.js';
import type { WaiterOptions } from './waiter.js';

/** What all the waits of one run share. Nothing is read until it is asked for. */
export interface InformerFactory {
  cluster: Cluster;
  options: WaiterOptions;
  /** Fires when the run is interrupted or the waiter closed. */
  signal: AbortSignal;
  /** Whether any subject so far was written by this run. */
  hasWritten: boolean;
  source(type: ResourceType, namespace: string): Informer;
  clock(): ClusterClock;
  pulse: TakePulse;
  warnOnce(message: string): void;
  /** Rejects with the signal's reason as soon as that fires. */
  unlessEnded<T>(work: Promise<T>): Promise<T>;
}

/** Most of a namespace's events, and no rule needs them. */
const ROUTINE = [
  'Scheduled',
  'Created',
  'Started',
  'Killing',
  'SuccessfulCreate',
  'SuccessfulDelete',
  'ScalingReplicaSet',
];

const COST_OF_DENIAL: Record<string, string> = {
  Pod: 'workloads are judged by their own status alone, and a crash shows only as a timeout',
  'ReplicaSet.apps': 'Deployments are judged by their own status alone, and a crash shows only as a timeout',
  Event: 'some causes of trouble cannot be shown',
};

export function createInformerFactory(cluster: Cluster, options: WaiterOptions, signal: AbortSignal): InformerFactory {
  const sources = new Map<string, Informer>();
  const warned = new Set<string>();
  let clock: ClusterClock | undefined;

  const warnOnce = (message: string) => {
    if (!warned.has(message)) options.emit({ type: 'notice', level: 'warning', message });
    warned.add(message);
  };

  const open = (type: ResourceType, namespace: string) =>
    startInformer(cluster, type, namespace, {
      signal,
      fieldSelector: type === TYPES.event ? ROUTINE.map((reason) => `reason!=${reason}`).join() : undefined,
      onError(error, denied) {
        const cost = denied && COST_OF_DENIAL[groupKind(type)];
        if (cost) warnOnce(`This account may not list ${type.plural} in ${namespace}, so ${cost}.`);
        else
          options.emit({ type: 'notice', level: 'debug', message: `Cannot list ${type.plural}: ${messageOf(error)}` });
      },
    });

  return {
    cluster,
    options,
    signal,
    hasWritten: false,
    warnOnce,
    pulse: createPulses(cluster, options.failureLogLines > 0, signal),
    unlessEnded: (work) => unlessAborted(work, signal),
    source(type, inNamespace) {
      const namespace = type.namespaced ? inNamespace : '';
      const key = `${groupKind(type)}/${type.version}/${namespace}`;
      const source = sources.get(key) ?? open(type, namespace);
      sources.set(key, source);
      return source;
    },
    clock() {
      clock ??= askClock(cluster, signal);
      return clock;
    },
  };
}
