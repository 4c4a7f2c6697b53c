import { groupBy } from '../model/collections.js';
import { dig, digObjects, digString } from '../model/json.js';
import { groupKind, groupOf, type KubeObject, type ObjectRef } from '../model/object.js';
import { apiVersionOf, type ResourceType, TYPES } from '../model/resource-type.js';
import { listSome } from '../model/text.js';

/** The kinds that a cluster serves. */
export interface Kinds {
  /** Each kind once, at its preferred version. */
  all: ResourceType[];
  /** The kind at that version if it is served, else at its preferred one. */
  find(of: Pick<ObjectRef, 'group' | 'kind'>, version?: string): ResourceType | undefined;
  /** Group versions that did not answer, and whose kinds are therefore unknown. */
  unavailable: string[];
}

export function indexKinds(types: ResourceType[], unavailable: string[] = []): Kinds {
  const versions = groupBy(types, groupKind);
  return {
    all: [...versions.values()].flatMap((served) => served.slice(0, 1)),
    find(of, version) {
      const served = versions.get(groupKind(of));
      return served?.find((type) => type.version === version) ?? served?.[0];
    },
    unavailable,
  };
}

/** The object's kind at exactly its version. */
export function typeOf(object: KubeObject, kinds: Kinds): ResourceType | undefined {
  const type = kinds.find(
    { group: groupOf(object.apiVersion), kind: object.kind },
    object.apiVersion.split('/').at(-1),
  );
  return type && apiVersionOf(type) === object.apiVersion ? type : undefined;
}

export function isCrd(object: KubeObject): boolean {
  return groupKind(object) === groupKind(TYPES.crd);
}

export function crdNameOf(type: ResourceType): string {
  return `${type.plural}.${type.group}`;
}

/** The kinds that a cluster will serve once it has this CRD. */
export function typesDefinedBy(crd: KubeObject): ResourceType[] {
  return digObjects(crd, 'spec', 'versions')
    .filter((version) => version.served !== false)
    .map((version) => ({
      group: digString(crd, 'spec', 'group') ?? '',
      version: digString(version, 'name') ?? '',
      kind: digString(crd, 'spec', 'names', 'kind') ?? '',
      plural: digString(crd, 'spec', 'names', 'plural') ?? '',
      namespaced: digString(crd, 'spec', 'scope') !== 'Cluster',
      verbs: TYPES.crd.verbs,
      hasStatus: dig(version, 'subresources', 'status') !== undefined,
    }));
}

export function explainUnknownKind({ apiVersion, kind }: KubeObject, kinds: Kinds): string {
  if (kinds.unavailable.includes(apiVersion)) {
    return `the API server behind ${apiVersion} is not answering. See "kubectl get apiservices".`;
  }
  const unknown = `the cluster has no kind "${kind}" in ${apiVersion}.`;
  const alike = kinds.all.filter((type) => [type.kind.toLowerCase(), type.plural].includes(kind.toLowerCase()));
  const [best] = [...alike.filter((type) => type.group === groupOf(apiVersion)), ...alike];
  if (best) return `${unknown} It has "kind: ${best.kind}" in "apiVersion: ${apiVersionOf(best)}".`;
  const siblings = kinds.all.filter((type) => apiVersionOf(type) === apiVersion).map((type) => type.kind);
  if (siblings.length > 0) return `${unknown} Check the spelling; it has ${listSome(siblings, 20)}.`;
  return `${unknown} Check the spelling, or install its CustomResourceDefinition first.`;
}

/** A cluster-scoped object loses its namespace, and any other gets `home` if it has none. */
export function withNamespace(object: KubeObject, type: ResourceType | undefined, home: string): KubeObject {
  const { namespace, ...metadata } = object.metadata;
  if (type?.namespaced === false) return { ...object, metadata };
  return { ...object, metadata: { ...metadata, namespace: namespace || home } };
}
