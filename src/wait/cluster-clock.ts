import type { Cluster } from '../kube/cluster.js';
import { digString } from '../model/json.js';

export interface ClusterClock {
  /** False until the API server has told its time, or failed to. */
  readonly isSet: boolean;
  readonly set: Promise<void>;
  /** The cluster's time at a reading of `performance.now()`: up to a second early, never late. */
  at(local: number): number | undefined;
}

const REVIEW = { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' };

/** Any account may ask who it is. That stores nothing, and the answer is dated. */
export function askClock(cluster: Cluster, signal: AbortSignal): ClusterClock {
  let isSet = false;
  let offset = Number.NaN;
  const set = cluster
    .query('/apis/authentication.k8s.io/v1/selfsubjectreviews', { body: REVIEW, signal })
    .catch(() => null)
    .then((review) => {
      offset = Date.parse(digString(review, 'metadata', 'creationTimestamp') ?? '') - performance.now();
      isSet = true;
    });
  return {
    get isSet() {
      return isSet;
    },
    set,
    at: (local) => (Number.isNaN(offset) ? undefined : local + offset),
  };
}
