import type { Cluster } from './cluster.js';

const REVIEW = { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' };

/** Any account may create one. It stores nothing, and the response has the caller's name and a timestamp. */
export function reviewSelf(cluster: Cluster, signal: AbortSignal) {
  return cluster.query('/apis/authentication.k8s.io/v1/selfsubjectreviews', { body: REVIEW, signal });
}
