// A controller may define kinds once it runs. An object of such a kind is planned with a guess at its type.
import type { Directives } from '../model/directives.js';
import { groupKind, groupOf, type KubeObject, type ObjectRef, refKey } from '../model/object.js';
import { isCustomGroup, isCustomResource, type ResourceType, TYPES } from '../model/resource-type.js';
import { podSpecOf } from '../workloads/pod-spec.js';
import { writesManifest } from './change.js';
import { readDependsOn } from './graph/depends-on.js';
import type { Change, Stage } from './plan.js';

/** Whether the kind of this object could be one that something else of the set defines. */
export function mayBeDefinedBy(others: readonly KubeObject[], object: KubeObject): boolean {
  const group = groupOf(object.apiVersion);
  const runsCode = (other: KubeObject) =>
    podSpecOf(other) || (groupKind(other) !== groupKind(object) && isCustomResource(other));
  return group.includes('.') && isCustomGroup(group) && others.some((other) => other !== object && runsCode(other));
}

/** Whether its annotations have it written after a controller of the set has started. */
export function isWrittenLate(object: KubeObject, { phase }: Directives): boolean {
  return phase === 'postdeploy' || readDependsOn(object).refs.length > 0;
}

export function guessType({ apiVersion, kind }: KubeObject, namespaced: boolean): ResourceType {
  const [group = '', version = ''] = apiVersion.split('/');
  return {
    group,
    version,
    kind,
    plural: `${kind.toLowerCase()}s`,
    namespaced,
    verbs: TYPES.crd.verbs,
    hasStatus: false,
  };
}

/** The change for the type that the cluster now serves. */
export function withType(change: Change, type: ResourceType): Change {
  if (!writesManifest(change)) return change;
  const { namespace, ...metadata } = change.write.object.metadata;
  const object = type.namespaced ? change.write.object : { ...change.write.object, metadata };
  const ref = { ...change.ref, namespace: type.namespaced ? (namespace ?? '') : '' };
  return { ...change, ref, type, object, write: { ...change.write, type, object } };
}

/** The stage with the changes that replace the guessed ones, which are given by the `refKey` that was planned. */
export function withResolved(stage: Stage, resolved: ReadonlyMap<string, Change>): Stage {
  if (resolved.size === 0) return stage;
  const refs = (planned: readonly ObjectRef[]) => planned.map((ref) => resolved.get(refKey(ref))?.ref ?? ref);
  switch (stage.type) {
    case 'apply':
      return { ...stage, changes: stage.changes.map((change) => resolved.get(refKey(change.ref)) ?? change) };
    case 'confirm':
      return { ...stage, resources: refs(stage.resources), running: refs(stage.running) };
    case 'wait':
    case 'stability':
      return { ...stage, resources: refs(stage.resources) };
    default:
      return stage;
  }
}
