import type { Cluster } from '../kube/cluster.js';
import { reviewSelf } from '../kube/self-review.js';
import { digString } from '../model/json.js';
export interface ClusterClock {
  /** Asks the API server for its time, once. */
  request(): Promise<void>;
  /** False until the API server has told its time, or failed to. */
  hasAnswered(): boolean;
  /** The cluster's time at a reading of `performance.now()`: up to a second early, never late. */
  at(local: number): number | undefined;
}

export function createClusterClock(cluster: Cluster, signal: AbortSignal): ClusterClock {
  let requested: Promise<void> | undefined;
  let offset: number | undefined;

  async function measureOffset() {
    const review = await reviewSelf(cluster, signal).catch(() => null);
    offset = Date.parse(digString(review, 'metadata', 'creationTimestamp') ?? '') - performance.now();
  }

  return {
    request() {
      requested ??= measureOffset();
      return requested;
    },
    hasAnswered: () => offset !== undefined,
    at: (local) => (offset === undefined || Number.isNaN(offset) ? undefined : local + offset),
  };
}
