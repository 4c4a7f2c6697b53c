import type { Cluster } from '../kube/cluster.js';
import { messageOf } from '../model/errors.js';
import { groupKind } from '../model/object.js';
import { type ClusterClock, createClusterClock } from './cluster-clock.js';
import { type ContainerChecks, createContainerChecks } from './container-checks.js';
import { createEventQueue, type EventQueue } from './event-queue.js';
import { createInformerFactory, type InformerFactory } from './informer-factory.js';
import { createNodeReads, type NodeReads } from './node-reads.js';
import { createPasses, type Passes } from './passes.js';
import { createReread, type Reread } from './read-target.js';
import { createUnconfirmed, type Unconfirmed } from './unconfirmed.js';
import type { WaiterOptions } from './waiter.js';
/** What all the waits of one run share. Nothing is requested until a wait needs it. */
export interface WaiterContext {
  cluster: Cluster;
  options: WaiterOptions;
  /** Fires when the run is interrupted or the waiter is closed. */
  signal: AbortSignal;
  /** Whether this run wrote any of the targets so far. */
  hasWritten: boolean;
  passes: Passes;
  unconfirmed: Unconfirmed;
  informers: InformerFactory;
  clock: ClusterClock;
  containerChecks: ContainerChecks;
  nodes: NodeReads;
  reread: Reread;
  events: EventQueue;
  warnOnce(message: string): void;
}

const COST_OF_DENIAL: Record<string, string> = {
  Pod: 'workloads are judged by their own status alone, and a crash shows only as a timeout',
  'ReplicaSet.apps': 'Deployments are judged by their own status alone, and a crash shows only as a timeout',
  Event: 'some causes of trouble cannot be shown',
};

export function createWaiterContext(cluster: Cluster, options: WaiterOptions, signal: AbortSignal): WaiterContext {
  const events = createEventQueue(options, signal);
  const warned = new Set<string>();
  const warnOnce = (message: string) => {
    if (!warned.has(message)) events.emit({ type: 'notice', level: 'warning', message });
    warned.add(message);
  };
  const informers = createInformerFactory(cluster, signal, ({ type, namespace, error, isDenied }) => {
    const cost = isDenied && COST_OF_DENIAL[groupKind(type)];
    if (cost) warnOnce(`This account may not list ${type.plural} in ${namespace}, so ${cost}.`);
    else events.emit({ type: 'notice', level: 'debug', message: `Cannot list ${type.plural}: ${messageOf(error)}` });
  });

  return {
    cluster,
    options,
    signal,
    hasWritten: false,
    passes: createPasses(informers),
    unconfirmed: createUnconfirmed(events, signal),
    informers,
    clock: createClusterClock(cluster, signal),
    containerChecks: createContainerChecks(cluster, options.failureLogLines > 0, signal),
    nodes: createNodeReads(cluster, signal),
    reread: createReread(cluster, signal),
    events,
    warnOnce,
  };
}
