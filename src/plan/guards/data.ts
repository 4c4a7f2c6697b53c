import { describeRef, groupKind, type KubeObject, refOf } from '../../model/object.js';
import { isCustomResource } from '../../model/resource-type.js';
import { namespaceNameOf } from '../graph/aliases.js';
import type { Graph } from '../graph/graph.js';
import type { RelatedSnapshot } from '../snapshot.js';

const DATA_KINDS: Record<string, string> = {
  PersistentVolumeClaim: 'deleting a PersistentVolumeClaim can destroy its volume',
  PersistentVolume: 'deleting a PersistentVolume can destroy its contents',
  Namespace: 'deleting a Namespace deletes everything in it',
  'CustomResourceDefinition.apiextensions.k8s.io': 'deleting a CRD deletes all of its instances',
};

export function holdsData(object: KubeObject): boolean {
  return groupKind(object) in DATA_KINDS;
}

/** How deleting this object could destroy data, if it could. */
export function dataAtRisk(object: KubeObject, related: RelatedSnapshot, graph: Graph): string | undefined {
  const byKind = DATA_KINDS[namespaceNameOf(object) ? 'Namespace' : groupKind(object)];
  if (byKind) return byKind;

  const claim = graph
    .deletedWith(object)
    .find((owned) => owned.kind === 'PersistentVolumeClaim' && !isEphemeral(owned));
  if (claim) return `it owns ${describeRef(refOf(claim))}`;

  const mayOwnClaims = object.kind === 'StatefulSet' || isCustomResource(object);
  const unknown = related.claimsUnknownIn.includes(object.metadata.namespace ?? '');
  return mayOwnClaims && unknown
    ? 'it may own a PersistentVolumeClaim, and PVCs or their owners could not be read'
    : undefined;
}

/** A PVC that a pod owns is an ephemeral volume. It is deleted whenever that pod is replaced. */
export function isEphemeral(claim: KubeObject): boolean {
  return claim.metadata.ownerReferences?.some(({ kind }) => kind === 'Pod') ?? false;
}
