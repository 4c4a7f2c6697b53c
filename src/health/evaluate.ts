// Runs a health rule as a pure function of its target, the observations so far and the time.

import type { KubeObject } from '../model/object.js';
import { type ResourceType, TYPES } from '../model/resource-type.js';
import type { Pod } from '../workloads/types.js';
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
  /** Undefined until the node has answered. */
  containerCheck(pod: Pod, container: string): ContainerCheckResult | undefined;
}

/** What a rule's result depends on. The rule must run again when any of it arrives or changes. */
export interface Needs {
  queries: Query[];
  containerChecks: ContainerCheck[];
  clusterTime: boolean;
}

export interface Evaluation<Result> {
  result: Result;
  needs: Needs;
  /** When the result may change although nothing else has. */
  dueAt: number;
  /** When each state that the rule is timing was first seen. The next evaluation takes this as input. */
  firstSeen: ReadonlyMap<string, number>;
}

export type HealthSettings = Pick<HealthContext, 'settleMs' | 'failureGraceMs'>;

export function evaluate<Result>(
  rule: (context: HealthContext) => Result,
  { target, settings }: { target: WaitTarget; settings: HealthSettings },
  observations: Observations,
  firstSeen: ReadonlyMap<string, number> = new Map(),
): Evaluation<Result> {
  const needs: Needs = { queries: [], containerChecks: [], clusterTime: false };
  const find = (query: Query) => {
    needs.queries.push(query);
    return observations.find(query);
  };
  const durations = measureDurations(firstSeen, observations.now, () => {
    needs.clusterTime = true;
    return observations.clusterStartTime;
  });

  const result = rule({
    ...target,
    ...settings,
    runWroteNothing: observations.runWroteNothing,
    ownedBy: (type, owner) => find({ type, ownedBy: owner }),
    withLabels: (type, labels) => find({ type, labels }),
    eventsAbout: (about) => find({ type: TYPES.event, about }),
    isRecent: durations.isRecent,
    hasLasted: durations.hasLasted,
    mayHaveExited(pod, container, ms) {
      const answer = observations.containerCheck(pod, container);
      if (!answer) needs.containerChecks.push({ pod, container, ms });
      return !answer || answer === 'exited';
    },
  });
  return { result, needs, dueAt: durations.dueAt(), firstSeen: durations.firstSeen };
}
