// Guards for deletes that are not part of pruning.
import { digString } from '../../model/json.js';
import { controllerOf, type KubeObject } from '../../model/object.js';
import type { DeletePermit } from '../../model/permit.js';
import { type ResourceType, TYPES } from '../../model/resource-type.js';
import { isHistoryRecord, LAST_TICKET } from '../../model/stored-keys.js';
import { isTemporaryOf } from '../canary/leftovers.js';
import type { Inventory } from '../inventory.js';
import type { LiveObject } from '../plan.js';
import { issuePermit } from './permit.js';

/** `restart` may delete a pod that the restarted workload controls, and will therefore replace. */
export function podReplacementGuard(pod: KubeObject, workload: KubeObject): DeletePermit | undefined {
  return controllerOf(pod)?.uid === workload.metadata.uid ? issuePermit(TYPES.pod, pod) : undefined;
}

/** Once a second deploy has queued, the Lease has to stay: it tells the queued deploys whether they are superseded. */
export function leaseGuard(lease: KubeObject, identity: string): DeletePermit | undefined {
  const isOnlyOurs =
    lease.metadata.annotations?.[LAST_TICKET] === '1' &&
    (digString(lease, 'spec', 'holderIdentity') || identity) === identity;
  return isOnlyOurs ? issuePermit(TYPES.lease, lease, { resourceVersion: lease.metadata.resourceVersion }) : undefined;
}

/** Only what davit itself has labelled and named as a record of the release history. */
export function historyGuard(type: ResourceType, object: KubeObject): DeletePermit | undefined {
  return isHistoryRecord(object) ? issuePermit(type, object) : undefined;
}

/** An inventory goes only with its set, and only if it has not changed since it was found to be of no more use. */
export function inventoryGuard({ configMap }: Inventory): DeletePermit | undefined {
  return configMap && issuePermit(TYPES.configMap, configMap, { resourceVersion: configMap.metadata.resourceVersion });
}

/** A record of a Helm release that has been taken over, unless Helm has changed it since it was read. */
export function helmRecordGuard({ type, object }: LiveObject): DeletePermit | undefined {
  const { labels, resourceVersion } = object.metadata;
  return labels?.owner === 'helm' ? issuePermit(type, object, { resourceVersion }) : undefined;
}

/** Only what a canary of this set has made, whatever else has its name. */
export function temporaryGuard({ type, object }: LiveObject, setId: string): DeletePermit | undefined {
  return isTemporaryOf(object, setId) ? issuePermit(type, object) : undefined;
}
