// Runs a health rule as a pure function of its target, the observations so far and the time.

import type { KubeObject } from '../model/object.js';
import { type ResourceType, TYPES } from '../model/resource-type.js';
import type { Node, Pod } from '../workloads/types.js';
import type { HealthContext, WaitTarget } from './context.js';
import { measureDurations } from './time/durations.js';

export type Query = { type: ResourceType } & (
  | { ownedBy: KubeObject }
  | { about: KubeObject }
  | { labels: Record<string, string> }
);

/** Asks a node whether a container keeps running for the next `ms`. */
export interface ContainerCheck {
  pod: Pod;
  container: string;
  ms: number;
}

/** `unknown` if the node cannot be asked. */
export type ContainerCheckResult = 'running' | 'exited' | 'unknown';

/** What has been observed so far. Reading it makes no request. */
export interface Observations {
  /** On the local monotonic clock. */
  now: number;
  /** The cluster's own time when the wait began, if it is known. */
  clusterStartTime: number | undefined;
  runWroteNothing: boolean;
  /** Undefined if the kind may not be listed, and empty if it has not been listed yet. */
  find(query: Query): KubeObject[] | undefined;
  /** Whether the first attempt to list this kind has ended. */
  isLoaded(type: ResourceType): boolean;
  /** Undefined until the node has answered. */
  containerCheck(pod: Pod, container: string): ContainerCheckResult | undefined;
  /** Undefined until it has been read, and if it cannot be. */
  node(name: string): Node | undefined;
}

/** What a rule's result depends on. The rule must run again when any of it arrives or changes. */
export interface Needs {
  queries: Query[];
  containerChecks: ContainerCheck[];
  nodes: string[];
  clusterTime: boolean;
}

export interface Evaluation<Result> {
  result: Result;
  needs: Needs;
  /** When the result may change although nothing else has. */
  dueAt: number;
  memory: Memory;
}

/** What one evaluation passes on to the next. */
export interface Memory {
  /** When each state that the rule is timing was first seen. */
  firstSeen: ReadonlyMap<string, number>;
  remembered: ReadonlyMap<string, string>;
  /** False until the rule has had all the related objects that it asked for. What it saw by then predates the wait. */
  hasLooked: boolean;
}

export const NO_MEMORY: Memory = { firstSeen: new Map(), remembered: new Map(), hasLooked: false };

export type HealthSettings = Pick<HealthContext, 'settleMs' | 'failureGraceMs' | 'timeoutMs'>;

export function evaluate<Result>(
  rule: (context: HealthContext) => Result,
  { target, settings }: { target: WaitTarget; settings: HealthSettings },
  observations: Observations,
  before: Memory = NO_MEMORY,
): Evaluation<Result> {
  const needs: Needs = { queries: [], containerChecks: [], nodes: [], clusterTime: false };
  const find = (query: Query) => {
    needs.queries.push(query);
    return observations.find(query);
  };
  const remembered = new Map(before.remembered);
  const remember: HealthContext['remember'] = (key, value) => {
    if (value !== undefined && !remembered.has(key)) remembered.set(key, value);
    return remembered.get(key);
  };
  const clusterStartTime = () => {
    needs.clusterTime = true;
    return observations.clusterStartTime;
  };
  const wasThere = (timestamp: string) =>
    remember(timestamp, before.hasLooked || target.created ? 'new' : 'old') === 'old';
  const durations = measureDurations(before.firstSeen, observations.now, clusterStartTime, wasThere);

  const result = rule({
    ...target,
    ...settings,
    runWroteNothing: observations.runWroteNothing,
    ownedBy: (type, owner) => find({ type, ownedBy: owner }),
    withLabels: (type, labels) => find({ type, labels }),
    isLoaded: observations.isLoaded,
    eventsAbout: (about) => find({ type: TYPES.event, about }),
    node(name) {
      needs.nodes.push(name);
      return observations.node(name);
    },
    isRecent: durations.isRecent,
    hasLasted: durations.hasLasted,
    timeLeft: durations.timeLeft,
    remember,
    mayHaveExited(pod, container, ms) {
      const answer = observations.containerCheck(pod, container);
      if (!answer) needs.containerChecks.push({ pod, container, ms });
      return !answer || answer === 'exited';
    },
  });
  const hasLooked =
    before.hasLooked || (needs.queries.length > 0 && needs.queries.every(({ type }) => observations.isLoaded(type)));
  return { result, needs, dueAt: durations.dueAt(), memory: { firstSeen: durations.firstSeen, remembered, hasLooked } };
}
