// Builds the planner's inputs from plain objects, with no cluster.
import { LAST_APPLIED, lastAppliedOf } from '../../src/apply/merge/last-applied.js';
import { groupOf } from '../../src/model/object.js';
import { TYPES } from '../../src/model/resource-type.js';
import { planChange } from '../../src/plan/change.js';
import { indexKinds } from '../../src/plan/kinds.js';
import { resolveResources } from '../../src/plan/resources.js';

export const SCOPE = { namespace: 'shop', selector: {} };
const CLUSTER_SCOPED = ['Namespace', 'CustomResourceDefinition', 'PersistentVolume'];

export function typeFor({ apiVersion, kind }) {
  const version = apiVersion.split('/').at(-1);
  const namespaced = !CLUSTER_SCOPED.includes(kind);
  return {
    ...TYPES.configMap,
    group: groupOf(apiVersion),
    version,
    kind,
    plural: `${kind.toLowerCase()}s`,
    namespaced,
  };
}

/** Declares the objects to a cluster that serves their kinds. */
export function declared(...objects) {
  const manifests = objects.map((object, i) => ({
    object,
    source: { file: 'set.yaml', line: i + 1 },
    lineOf: () => i + 1,
  }));
  return resolveResources(manifests, indexKinds(objects.map(typeFor)), SCOPE, { anywhere: true });
}

export function changeOf(object, live, pods = []) {
  return planChange(declared(object).resources[0], live, { setId: 'namespace', serverSide: false, pods });
}

/** The object as `kubectl apply` would have left it. Its UID is `Kind/name`. */
export function applied(object, rest = {}, metadata = {}) {
  const placed = {
    ...object,
    metadata: { ...(typeFor(object).namespaced && { namespace: 'shop' }), ...object.metadata },
  };
  const annotations = { ...object.metadata.annotations, [LAST_APPLIED]: lastAppliedOf(placed) };
  const name = object.metadata.name ?? `${object.metadata.generateName}b2c4d`;
  return {
    ...placed,
    ...rest,
    metadata: { ...placed.metadata, name, uid: `${object.kind}/${name}`, annotations, ...metadata },
  };
}

export function ownedBy({ apiVersion, kind, metadata }, controller = true) {
  return { ownerReferences: [{ apiVersion, kind, name: metadata.name, uid: metadata.uid, controller }] };
}

export function named(apiVersion, kind, name, metadata = {}, rest = {}) {
  return { apiVersion, kind, metadata: { name, ...metadata }, ...rest };
}
