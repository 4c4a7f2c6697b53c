import type { WaitTarget } from '../health/context.js';
import type { Query } from '../health/evaluate.js';
import type { Cluster } from '../kube/cluster.js';
import { type Informer, type InformerSelection, startInformer } from '../kube/informer.js';
import { isReadByName, labelsOfOwned, pilesUp, withoutManagedFields } from '../kube/selection.js';
import { groupKind, type KubeObject, refOf } from '../model/object.js';
import { type ResourceType, TYPES } from '../model/resource-type.js';
import { isTerminal } from '../workloads/pods.js';
import { runsToCompletion } from '../workloads/tasks.js';
import {
  covers,
  EVERYTHING,
  type Interest,
  isEverything,
  joined,
  type Scope,
  scopeOf,
  selectorsOf,
  widened,
} from './informer-scope.js';

/** Keeps a few informers for each kind and namespace, which all waits share. */
export interface InformerFactory {
  of(target: Target): TargetInformers;
}

/** For each kind, an informer that has all that the waits for one target have asked about. */
export interface TargetInformers {
  /** Starts the informer if there is none yet. */
  get(type: ResourceType): Informer;
  existing(type: ResourceType): Informer | undefined;
  /** From now on, the informer of this kind has the query's matches too. That may take another informer. */
  include(query: Query): void;
  /**
   * Keeps the informers running until the returned function is called. After the last hold on a target that runs to
   * completion, those that select only such targets stop. Any other target may be judged again, so it keeps its informers.
   */
  hold(): () => void;
}

type Target = Pick<WaitTarget, 'type' | 'object'>;

interface ListFailure {
  type: ResourceType;
  namespace: string;
  error: unknown;
  isDenied: boolean;
}

interface Entry {
  scope: Scope;
  /** Until its first request, its scope can still be widened. */
  hasBegun: boolean;
  informer: Informer;
  users: Set<User>;
  stop(): void;
}

/** A target that has read from an informer. */
interface User {
  isDone(): boolean;
}

/** With this many running for one kind and namespace, the next is for the whole kind, and so the last. */
const MAX_NARROW_INFORMERS = 8;

const SELECTED_BY_OWNERS = ['Pod', 'ReplicaSet.apps'];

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

/** The namespace of a target's pods and events. Events about a cluster-scoped object are kept in `default`. */
function namespaceOf({ object }: Target): string {
  return object.metadata.namespace ?? 'default';
}

export function createInformerFactory(
  cluster: Cluster,
  signal: AbortSignal,
  onFailure: (failure: ListFailure) => void,
): InformerFactory {
  const entries = new Map<string, Entry[]>();
  const byTarget = new Map<string, TargetInformers>();
  const keyOf = (type: ResourceType, namespace: string) =>
    `${groupKind(type)}/${type.version}/${type.namespaced ? namespace : ''}`;
  const find = (type: ResourceType, namespace: string, interest: Interest) =>
    entries.get(keyOf(type, namespace))?.find(({ scope }) => covers(scope, interest));

  function start(type: ResourceType, namespace: string, interest: Interest): Entry {
    const others = entries.get(keyOf(type, namespace)) ?? [];
    for (const other of others) {
      const scope = other.hasBegun ? undefined : widened(other.scope, interest);
      if (scope) return Object.assign(other, { scope });
    }
    const stopping = new AbortController();
    const entry: Entry = {
      scope: scopeOf(others.length < MAX_NARROW_INFORMERS ? interest : EVERYTHING),
      hasBegun: false,
      users: new Set(),
      stop: () => stopping.abort(),
      informer: startInformer(cluster, type, namespace, {
        signal: AbortSignal.any([signal, stopping.signal]),
        select() {
          entry.hasBegun = true;
          return selectionFor(type, entry.scope);
        },
        onError: (error, isDenied) => onFailure({ type, namespace, error, isDenied }),
      }),
    };
    entries.set(keyOf(type, namespace), [...others, entry]);
    return entry;
  }

  /** An informer for a whole kind stays, because it serves every later wait and is costly to start again. */
  function stopUnused() {
    const isUnused = ({ scope, users }: Entry) => !isEverything(scope) && [...users].every((user) => user.isDone());
    for (const [key, all] of entries) {
      const unused = all.filter(isUnused);
      const rest = all.filter((entry) => !unused.includes(entry));
      entries.set(key, rest);
      for (const entry of unused) entry.stop();
    }
  }

  function informersOf(target: Target): TargetInformers {
    const namespace = namespaceOf(target);
    const interests = new Map<string, Interest>();
    const labels = labelsOfOwned(target.object);
    if (Object.keys(labels).length > 0) for (const kind of SELECTED_BY_OWNERS) interests.set(kind, { labels });
    const own = isReadByName(target.type) ? { name: refOf(target.object).name } : EVERYTHING;
    interests.set(groupKind(target.type), own);
    const interestIn = (type: ResourceType) => interests.get(groupKind(type)) ?? EVERYTHING;
    const holds = new Set<symbol>();
    const user = { isDone: () => holds.size === 0 && runsToCompletion(target.object) };
    const use = (entry: Entry) => {
      entry.users.add(user);
      return entry.informer;
    };
    const existing = (type: ResourceType) => {
      const entry = find(type, namespace, interestIn(type));
      return entry && use(entry);
    };
    return {
      existing,
      get: (type) => existing(type) ?? use(start(type, type.namespaced ? namespace : '', interestIn(type))),
      include(query) {
        const [known, added] = [interests.get(groupKind(query.type)), interestOf(query)];
        interests.set(groupKind(query.type), known ? joined(known, added) : added);
      },
      hold() {
        const hold = Symbol();
        holds.add(hold);
        return () => {
          if (holds.delete(hold) && user.isDone()) stopUnused();
        };
      },
    };
  }

  return {
    of(target) {
      const key = `${keyOf(target.type, namespaceOf(target))}/${target.object.metadata.uid}`;
      const informers = byTarget.get(key) ?? informersOf(target);
      byTarget.set(key, informers);
      return informers;
    },
  };
}

function interestOf(query: Query): Interest {
  const kind = groupKind(query.type);
  if ('ownedBy' in query && SELECTED_BY_OWNERS.includes(kind)) return { labels: labelsOfOwned(query.ownedBy) };
  // A query for workloads gives the labels of their pods, by which the server cannot select.
  return 'labels' in query && kind === 'Pod' ? { labels: query.labels } : EVERYTHING;
}

function selectionFor(type: ResourceType, scope: Scope): InformerSelection {
  if (type !== TYPES.event) return { ...selectorsOf(scope), keep: pilesUp(type) ? withoutUnused : undefined };
  return { fieldSelector: ROUTINE_EVENTS.map((reason) => `reason!=${reason}`).join(), keep: withoutManagedFields };
}

/** Of the kinds that pile up, rules read the managedFields only of pods that have not ended. */
function withoutUnused(object: KubeObject): KubeObject {
  return groupKind(object) === 'Pod' && !isTerminal(object) ? object : withoutManagedFields(object);
}
