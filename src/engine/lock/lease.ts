import type { Address, Cluster } from '../../kube/cluster.js';
import { hasStatus, isAdmissionDenial } from '../../kube/errors.js';
import { digString, type JsonObject } from '../../model/json.js';
import type { KubeObject } from '../../model/object.js';
import { randomSuffix } from '../../model/random.js';
import { TYPES } from '../../model/resource-type.js';
import { DEPLOYED_TICKET, LAST_TICKET } from '../../model/stored-keys.js';
import { jobUrlOf, localUser } from '../ci.js';

export const LEASE_MS = 15_000;

/** A ticket is valid only for the Lease with this UID. */
export interface Place {
  uid?: string;
  ticket: number;
}

/** One deploy's handle on the set's Lease. */
export interface LeaseLock {
  cluster: Cluster;
  address: Address;
  identity: string;
  /** This deploy's place in the queue, once it has one. */
  place?: Place;
  /** Set while this deploy knows that it holds the Lease. After a lost response it may hold it without knowing. */
  held?: { lease: KubeObject; renewedAt: number };
  /** Whether this deploy has passed validation, and so supersedes those that queued before it. */
  hasDeployed: boolean;
  /** Losing the Lease no longer matters. */
  isAbandoned?: boolean;
}

/** A holder identity that is unique to this run, and tells a waiting person where to look. */
export function holderIdentity(env: NodeJS.ProcessEnv): string {
  return `${jobUrlOf(env) ?? localUser(env)} (pid ${process.pid}, run ${randomSuffix(8)})`;
}

/** Whether the cluster does not allow this request for the Lease. davit's own is valid, so 422 comes from admission. */
export function isForbidden(error: unknown): boolean {
  return hasStatus(error, 403, 422) || isAdmissionDenial(error);
}

export function holderOf(lease: KubeObject | undefined): string | undefined {
  return digString(lease, 'spec', 'holderIdentity') || undefined;
}

/** Deploys are ordered by tickets from the Lease, because the clocks of their machines may differ. */
export function ticketsOf(lease: KubeObject): { last: number; deployed: number } {
  const { annotations = {} } = lease.metadata;
  return { last: Number(annotations[LAST_TICKET]) || 0, deployed: Number(annotations[DEPLOYED_TICKET]) || 0 };
}

/** The annotation that tells the deploys with earlier tickets that they are superseded. */
export function deployedAnnotation({ place, held, hasDeployed }: LeaseLock): Record<string, string> {
  return place && held && hasDeployed ? { [DEPLOYED_TICKET]: String(place.ticket) } : {};
}

/** The current time as a MicroTime, which needs six fractional digits. */
export function microTime(): string {
  return new Date().toISOString().replace('Z', '000Z');
}

export function heldBy(identity: string): JsonObject {
  const now = microTime();
  return { holderIdentity: identity, leaseDurationSeconds: LEASE_MS / 1000, acquireTime: now, renewTime: now };
}

export function readLease({ cluster, address }: LeaseLock, signal: AbortSignal): Promise<KubeObject | undefined> {
  return cluster.get(TYPES.lease, address, { signal });
}

export function createLease(
  { cluster, address }: LeaseLock,
  spec: JsonObject,
  signal: AbortSignal,
): Promise<KubeObject> {
  const metadata = { ...address, annotations: { [LAST_TICKET]: '1' } };
  const lease = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', metadata, spec };
  return cluster.create(TYPES.lease, lease, { signal, urgent: true });
}

/** Rejects with 409 if the Lease has changed since it was read. */
export function patchLease(
  { cluster, address }: LeaseLock,
  lease: KubeObject,
  { spec = {}, annotations = {} }: { spec?: JsonObject; annotations?: Record<string, string> },
  signal: AbortSignal,
): Promise<KubeObject> {
  const patch = { metadata: { resourceVersion: lease.metadata.resourceVersion, annotations }, spec };
  return cluster.patch(TYPES.lease, address, 'merge', patch, { signal, urgent: true });
}
