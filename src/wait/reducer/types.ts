// The vocabulary of one wait: `step(spec, state, input, view)` returns the next state and the effects to perform.

import type { HealthContext, WaitTarget } from '../../health/context.js';
import type { HealthSettings, Memory, Needs, Observations } from '../../health/evaluate.js';
import type { Health, Outcome } from '../../health/health.js';
import type { GraceState } from '../../health/time/grace.js';
import type { Limit } from '../../health/time/limit.js';
import type { Informer } from '../../kube/informer.js';
import type { KubeObject } from '../../model/object.js';
import type { ResourceType } from '../../model/resource-type.js';
import type { Pod } from '../../workloads/types.js';

/** What to wait for. It does not change during the wait. */
export interface WaitSpec {
  target: WaitTarget;
  settings: HealthSettings;
  /** By `performance.now()`. */
  startedAt: number;
  limit: Limit;
  /** `live` is undefined once the object is gone. */
  rule(live: KubeObject | undefined, context: HealthContext): Health;
  /** Whether the result is reported as a verdict, which must rest on fresh observations. */
  isVerdict: boolean;
  /** Whether the target has passed before in this run, so that any list of the last second is recent enough. */
  isRecheck?: boolean;
  /** Kinds that the rule is sure to need, so that their lists can overlap. */
  prefetch: ResourceType[];
}

/** What the driver has observed, at one moment. Reading it makes no request. */
export interface ClusterView extends Observations {
  /** False until the API server has told its time, or failed to. */
  hasClusterTime: boolean;
  /** Undefined if no informer has been started for the kind. */
  informer(type: ResourceType): Pick<Informer, 'state' | 'listedAt'> | undefined;
  /** The target in its informer's cache. Another object of the same name does not count. */
  cached: KubeObject | 'deleted' | undefined;
}

/** The result of reading the target directly. */
export type Fetched = KubeObject | 'gone' | 'forbidden';

export interface Provisional {
  outcome: Outcome;
  live: KubeObject | undefined;
}

export interface WaitResult extends Provisional {
  /** The target's current pods, as far as they were observed. */
  pods: Pod[];
}

export interface WaitState {
  /**
   * `rereading`: the target as given would pass, but it is stale.
   * `confirming`: an outcome rests on time having passed, and is being checked against fresh lists.
   * `finishing`: a Job has an outcome, which its last version or its pods may still correct.
   */
  mode: 'rereading' | 'watching' | 'confirming' | 'finishing' | 'ended';
  memory: Memory;
  grace: GraceState;
  /** From this time on, an outcome may be due to time alone. */
  dueAt: number;
  lastProgress?: string;
  fetched?: Fetched;
  /** When the next request of each sort may be sent: never, while one is in flight. */
  nextGetAt?: number;
  nextListAt?: number;
  nextConfirmAt?: number;
  /** Set while a task's success looks certain: how far fresh lists have borne that out. */
  certainty?: 'confirming' | 'confirmed' | 'unconfirmable';
  /** The caller has gone on, so the wait reports no more progress. */
  isAhead?: boolean;
  /** Set while `finishing`. */
  result?: Provisional;
}

/** What fresh lists are to confirm. Lists for both may be in flight, and the older ones prove nothing of the later claim. */
type Claim = 'outcome' | 'certainty';

export type Input =
  | { type: 'start' | 'stop' | 'go-ahead' }
  /** Something that was observed has changed, or the timer has fired. */
  | { type: 'changed' }
  | { type: 'container-checked' }
  /** `object` is undefined if the request failed. */
  | { type: 'fetched'; object: Fetched | undefined }
  | { type: 'listed'; ok: boolean }
  | { type: 'confirmed'; of: Claim; ok: boolean }
  | { type: 'last-version'; object: KubeObject | undefined }
  | { type: 'pods-listed' };

export interface Progress {
  state: 'waiting' | 'trouble';
  reason?: string;
  message: string;
  remainingMs?: number;
}

export type Request =
  /** Both are answered by `fetched`. A `reread` may share a list with other waits. */
  | { type: 'get' | 'reread' }
  /** Bring these informers up to the start of the wait. Answered by `listed`. */
  | { type: 'list'; kinds: ResourceType[] }
  /** Bring these informers up to now. Answered by `confirmed`. */
  | { type: 'confirm'; of: Claim; kinds: ResourceType[] }
  /** Answered by `last-version` and `pods-listed`. */
  | { type: 'read-last-version' | 'list-pods' };

export type Effect =
  /** Watch the target and these needs, in place of the earlier needs. Answered by `changed` and `container-checked`. */
  | { type: 'observe'; needs: Needs }
  /** Replaces the timer. Answered by `changed`. */
  | { type: 'wake'; at: number }
  | Request
  /** `quotes` are the objects whose status or events the message may quote. */
  | { type: 'progress'; progress: Progress; quotes: KubeObject[] }
  /** The task's success is certain. */
  | { type: 'certain' }
  /** `result` is undefined if the wait was stopped. */
  | { type: 'finish'; result: WaitResult | undefined };

export interface Transition {
  state: WaitState;
  effects: Effect[];
}

export const NEVER = Number.POSITIVE_INFINITY;
export const RETRY_MS = 1000;

export function deadlineOf({ startedAt, limit }: WaitSpec): number {
  return startedAt + limit.ms;
}
