import type { Cluster } from '../kube/cluster.js';
import { type Informer, startInformer } from '../kube/informer.js';
import { groupKind } from '../model/object.js';
import { type ResourceType, TYPES } from '../model/resource-type.js';
/** Keeps one informer for each kind and namespace. */
export interface InformerFactory {
  /** Starts the informer if there is none yet. */
  get(type: ResourceType, namespace: string): Informer;
  existing(type: ResourceType, namespace: string): Informer | undefined;
}

interface ListFailure {
  type: ResourceType;
  namespace: string;
  error: unknown;
  isDenied: boolean;
}

/** These make up most of a namespace's events, and no rule needs them. */
const ROUTINE_EVENTS = [
  'Scheduled',
  'Created',
  'Started',
  'Killing',
  'SuccessfulCreate',
  'SuccessfulDelete',
  'ScalingReplicaSet',
];

export function createInformerFactory(
  cluster: Cluster,
  signal: AbortSignal,
  onFailure: (failure: ListFailure) => void,
): InformerFactory {
  const informers = new Map<string, Informer>();
  const keyOf = (type: ResourceType, namespace: string) =>
    `${groupKind(type)}/${type.version}/${type.namespaced ? namespace : ''}`;
  const existing = (type: ResourceType, namespace: string) => informers.get(keyOf(type, namespace));

  function start(type: ResourceType, namespace: string): Informer {
    const informer = startInformer(cluster, type, namespace, {
      signal,
      fieldSelector: type === TYPES.event ? ROUTINE_EVENTS.map((reason) => `reason!=${reason}`).join() : undefined,
      onError: (error, isDenied) => onFailure({ type, namespace, error, isDenied }),
    });
    informers.set(keyOf(type, namespace), informer);
    return informer;
  }

  return {
    existing,
    get: (type, namespace) => existing(type, namespace) ?? start(type, type.namespaced ? namespace : ''),
  };
}
