// What names what, and what owns what. The order of writes and deletes, the guards and the dry runs all rest on it.
import { groupBy } from '../../model/collections.js';
import { dig, digString, isJsonObject } from '../../model/json.js';
import { groupKind, groupOf, type KubeObject } from '../../model/object.js';
import type { Labels } from '../../model/selector.js';
import { isWorkloadOrPod, podLabelsOf } from '../../workloads/rollout.js';
import { runsToCompletion } from '../../workloads/tasks.js';
import { isCrd } from '../kinds.js';
import { namespaceNameOf } from './aliases.js';
import { type Reference, type Relation, referencesOf } from './references.js';

export interface Link {
  relation: Relation;
  to: KubeObject;
}

export interface Graph {
  /**
   * The objects of the graph that this one names. That includes its Namespace, its CRD, the parameters of a policy's
   * binding, and the workloads behind a Service that it `calls`. The object itself does not have to be in the graph.
   */
  linksFrom(object: KubeObject): Link[];
  /** Those of them to which it has this relation. */
  targetsOf(object: KubeObject, relation: Relation): KubeObject[];
  find(reference: Omit<Reference, 'relation'>): KubeObject[];
  /** The long-running workloads and Pods that a Service selects. */
  backendsOf(service: KubeObject): KubeObject[];
  /** Everything that Kubernetes would delete along with this object, directly or through others. */
  deletedWith(object: KubeObject): KubeObject[];
}

/** The objects may be manifests, live objects or only their metadata, and one object may be there in several forms. */
export function buildGraph(objects: readonly KubeObject[]): Graph {
  const byName = groupBy(objects, ({ kind, metadata }) => `${kind}/${metadata.name}`);
  const crds = groupBy(objects.filter(isCrd), definedKindOf);
  const namespaces = groupBy(objects, namespaceNameOf);
  const servers = groupBy(
    objects
      .filter(isLongRunning)
      .flatMap((server) => labelKeys(server, podLabelsOf(server)).map((label) => ({ server, label }))),
    ({ label }) => label,
  );
  const links = new Map<KubeObject, Link[]>();

  const find: Graph['find'] = ({ group, kind, namespace, name }) =>
    (byName.get(`${kind}/${name}`) ?? []).filter(
      ({ apiVersion, metadata }) =>
        (group === undefined || group === groupOf(apiVersion)) && (metadata.namespace ?? namespace) === namespace,
    );

  const backendsOf: Graph['backendsOf'] = (service) => {
    const selector = selectorOf(service);
    const [fewest = []] = labelKeys(service, selector)
      .map((label) => servers.get(label) ?? [])
      .sort((a, b) => a.length - b.length);
    return fewest
      .map(({ server }) => server)
      .filter((server) => Object.entries(selector).every(([key, value]) => podLabelsOf(server)[key] === value));
  };

  function resolve(object: KubeObject): Link[] {
    const linksTo = (relation: Relation, targets: readonly KubeObject[] = []) =>
      targets.map((to) => ({ relation, to }));
    const named = referencesOf(object).flatMap(({ relation, ...target }) => linksTo(relation, find(target)));
    return [
      ...linksTo('belongs', object.metadata.namespace ? namespaces.get(object.metadata.namespace) : []),
      ...linksTo('belongs', crds.get(groupKind(object))),
      ...named,
      ...named.flatMap(({ relation, to }) => {
        if (relation === 'calls') return linksTo(relation, backendsOf(to));
        return relation === 'follows' ? linksTo('uses', parametersOf(object, to, find)) : [];
      }),
    ].filter(({ to }) => to !== object);
  }

  const linksFrom: Graph['linksFrom'] = (object) => {
    const found = links.get(object) ?? resolve(object);
    links.set(object, found);
    return found;
  };

  const targetsOf: Graph['targetsOf'] = (object, wanted) =>
    linksFrom(object).flatMap(({ relation, to }) => (relation === wanted ? to : []));

  let owned: Map<string, { object: KubeObject }[]> | undefined;
  const deletedWith: Graph['deletedWith'] = (owner) => {
    owned ??= groupBy(
      objects.flatMap((object) => ownersOf(object, targetsOf(object, 'belongs')).map((uid) => ({ uid, object }))),
      ({ uid }) => uid,
    );
    const found = new Set([owner]);
    for (const { metadata } of found) for (const { object } of owned.get(metadata.uid ?? '') ?? []) found.add(object);
    return [...found].filter(({ metadata }) => metadata.uid !== owner.metadata.uid);
  };

  return { linksFrom, targetsOf, find, backendsOf, deletedWith };
}

export function isLongRunning(object: KubeObject): boolean {
  return isWorkloadOrPod(object) && !runsToCompletion(object);
}

export function selectorOf(service: KubeObject): Labels {
  const selector = dig(service, 'spec', 'selector');
  const entries = isJsonObject(selector) ? Object.entries(selector) : [];
  return Object.fromEntries(entries.map(([key, value]) => [key, String(value)]));
}

function labelKeys({ metadata }: KubeObject, labels: Labels): string[] {
  return Object.entries(labels).map(([key, value]) => `${metadata.namespace}/${key}=${value}`);
}

function definedKindOf(crd: KubeObject): string {
  return `${digString(crd, 'spec', 'names', 'kind')}.${digString(crd, 'spec', 'group')}`;
}

function ownersOf({ metadata }: KubeObject, holders: readonly KubeObject[]): string[] {
  return [
    ...(metadata.ownerReferences ?? []).map(({ uid }) => uid),
    ...holders.flatMap((holder) => holder.metadata.uid || []),
  ];
}

/** A binding gives the name of its parameters, and its policy their kind. */
function parametersOf(binding: KubeObject, policy: KubeObject, find: Graph['find']): KubeObject[] {
  const [name, namespace = ''] = ['name', 'namespace'].map((key) => digString(binding, 'spec', 'paramRef', key));
  const [kind, apiVersion = ''] = ['kind', 'apiVersion'].map((key) => digString(policy, 'spec', 'paramKind', key));
  return name && kind ? find({ group: groupOf(apiVersion), kind, namespace, name }) : [];
}
