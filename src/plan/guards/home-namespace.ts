// Whether `delete` may remove the target namespace: only if nothing of anyone else's would go with it.

import { describeRef, groupKind, groupOf, type KubeObject, type ObjectRef, refOf } from '../../model/object.js';
import type { DeletePermit } from '../../model/permit.js';
import { TYPES } from '../../model/resource-type.js';
import { LEASE_PREFIX, leaseName } from '../../model/scope.js';
import { HISTORY_OF, INVENTORY_ID, isHistoryRecord } from '../../model/stored-keys.js';
import { listSome } from '../../model/text.js';
import { wasApplied } from '../candidates.js';
import type { Kinds } from '../kinds.js';
import type { ForgetStage, Skip } from '../plan.js';
import { keepMarkerGuard, keptDependentGuard } from './ownership.js';
import { issuePermit } from './permit.js';
import { protectedNamespaceGuard } from './prune.js';

/** What Kubernetes, OpenShift and Istio put in every namespace. */
const FURNITURE = [
  ...['ServiceAccount/default', 'ConfigMap/kube-root-ca.crt'],
  ...['ConfigMap/openshift-service-ca.crt', 'ConfigMap/istio-ca-root-cert', 'ConfigMap/istio-ca-crl'],
];

export interface HomeContext extends Pick<ForgetStage, 'guards' | 'claimPrefixes'> {
  setId: string;
  kinds: Kinds;
  /** The metadata of what is in it once the set is deleted. */
  contents: readonly KubeObject[] | 'unknown';
  /** What the inventory still lists, which may include the Namespace itself. */
  left: readonly ObjectRef[];
}

export function isHomeNamespace(object: KubeObject | ObjectRef, homeNamespace: string): boolean {
  return groupKind(object) === 'Namespace' && ('metadata' in object ? refOf(object) : object).name === homeNamespace;
}

export function homeNamespaceGuard(
  namespace: KubeObject,
  context: HomeContext,
): { skip?: Skip; permit?: DeletePermit } {
  const skip =
    keepMarkerGuard(namespace) ?? protectedNamespaceGuard(namespace, context.guards) ?? occupantsGuard(context);
  return skip ? { skip } : { permit: issuePermit(TYPES.namespace, namespace) };
}

function occupantsGuard(context: HomeContext): Skip | undefined {
  const { guards, contents } = context;
  const left = context.left.filter((ref) => !isHomeNamespace(ref, guards.homeNamespace));
  if (!guards.pruneData)
    return { guard: 'Data', message: 'deleting a Namespace deletes everything in it. Pass --prune-data to delete it' };
  if (contents === 'unknown') return { guard: 'Data', message: 'some of the objects in it could not be listed' };
  if (left.length > 0)
    return { guard: 'HoldsTheSet', message: `some of the set stays: ${listSome(left.map(describeRef))}` };
  const foreign = contents
    .filter((object) => !goesUnmissed(object, context))
    .map((object) => describeRef(refOf(object)));
  if (foreign.length === 0) return undefined;
  const command = `kubectl delete namespace ${guards.homeNamespace}`;
  return { guard: 'Claimed', message: `it also holds ${listSome(foreign)}. If all that should go, run: ${command}` };
}

function goesUnmissed(object: KubeObject, { setId, kinds, guards, claimPrefixes }: HomeContext): boolean {
  const { name = '', labels = {}, ownerReferences = [], deletionTimestamp } = object.metadata;
  if (isHistoryRecord(object)) return labels[HISTORY_OF] === setId;
  if (deletionTimestamp) return true;
  if (keptDependentGuard(object)) return false;
  if (labels[INVENTORY_ID]) return labels[INVENTORY_ID] === guards.inventoryId;
  // An owner in the namespace is judged itself, or is gone and about to take this along.
  const isInside = ({ apiVersion, kind }: { apiVersion: string; kind: string }) =>
    kinds.find({ group: groupOf(apiVersion), kind })?.namespaced;
  if (ownerReferences.length > 0) return ownerReferences.every(isInside);
  if (wasApplied(object)) return false;

  const kind = groupKind(object);
  if (kind === 'Lease.coordination.k8s.io') return !name.startsWith(LEASE_PREFIX) || name === leaseName(setId);
  if (kind === 'PersistentVolumeClaim') return claimPrefixes.includes(name.replace(/\d+$/, ''));
  // A Service does not own its Endpoints.
  return kind === 'Endpoints' || FURNITURE.includes(`${kind}/${name}`);
}
