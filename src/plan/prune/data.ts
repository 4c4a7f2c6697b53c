import { describeRef, groupKind, groupOf, type KubeObject, refOf } from '../../model/object.js';
import { isCustomGroup } from '../../model/resource-type.js';
import type { Dependents, Surroundings } from './surroundings.js';

const DATA_KINDS: Record<string, string> = {
  PersistentVolumeClaim: 'deleting a claim can destroy its volume',
  PersistentVolume: 'deleting a volume can destroy its contents',
  Namespace: 'deleting a Namespace deletes all that is in it',
  'CustomResourceDefinition.apiextensions.k8s.io': 'deleting a CRD deletes all of its instances',
};

/** How deleting this object could destroy data, if it could. */
export function dataAtRisk(object: KubeObject, around: Surroundings, dependents: Dependents): string | undefined {
  const byKind = DATA_KINDS[groupKind(object)];
  if (byKind) return byKind;

  const claim = dependents(object).find((owned) => owned.kind === 'PersistentVolumeClaim' && !isScratch(owned));
  if (claim) return `it owns ${describeRef(refOf(claim))}`;

  const mayOwnClaims = object.kind === 'StatefulSet' || isCustomGroup(groupOf(object.apiVersion));
  const unknown = around.claimsUnknownIn.includes(object.metadata.namespace ?? '');
  return mayOwnClaims && unknown
    ? 'it may own a PersistentVolumeClaim, and claims or their owners could not be read'
    : undefined;
}

/** A claim that a pod owns is an ephemeral volume, which goes with every restart of that pod. */
export function isScratch(claim: KubeObject): boolean {
  return claim.metadata.ownerReferences?.some(({ kind }) => kind === 'Pod') ?? false;
}
