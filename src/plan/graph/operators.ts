// Nothing names the controller that removes a finalizer, so these go by what the objects suggest.
import { groupBy } from '../../model/collections.js';
import { groupKind, type KubeObject } from '../../model/object.js';
import { isCrd } from '../kinds.js';
import { type Graph, isLongRunning } from './graph.js';
import { isBinding, referencesOf } from './references.js';

/** The finalizers that the control plane removes. */
const BUILT_IN_FINALIZER =
  /^(orphan|foregroundDeletion|((batch|service)\.)?kubernetes\.io\/.*|customresourcecleanup\..*)$/;
const OPERATOR_NAME = /operator|controller|manager/;

/** Whether deleting this object waits for a controller that may itself run in the cluster. */
export function needsOperator(object: KubeObject, graph: Graph): boolean {
  return [object, ...graph.deletedWith(object)].some(({ metadata: { finalizers = [] } }) =>
    finalizers.some((finalizer) => !BUILT_IN_FINALIZER.test(finalizer)),
  );
}

/**
 * Finds which of the `leaving` objects may be the operator of an object: a workload, its Services and its bindings. Any
 * workload may be, if the object's CRD is leaving too. Otherwise it needs permissions of its own, or an operator's name.
 */
export function operatorsAmong(
  leaving: readonly KubeObject[],
  graph: Graph & { objects: readonly KubeObject[] },
): (object: KubeObject) => KubeObject[] {
  const grants = groupBy(
    graph.objects
      .filter(isBinding)
      .flatMap((binding) => referencesOf(binding).map((subject) => ({ binding, ...subject }))),
    ({ kind, namespace, name }) => `${kind}/${namespace}/${name}`,
  );
  const services = groupBy(
    leaving
      .filter((object) => groupKind(object) === 'Service')
      .flatMap((service) => graph.backendsOf(service).map((backend) => ({ service, backend }))),
    ({ backend }) => backend,
  );
  const workloads = leaving.filter(isLongRunning).map((workload) => {
    const { namespace, name = '' } = workload.metadata;
    const account = referencesOf(workload).find(({ kind }) => kind === 'ServiceAccount')?.name ?? 'default';
    const bindings = (grants.get(`ServiceAccount/${namespace}/${account}`) ?? []).map(({ binding }) => binding);
    return {
      parts: [workload, ...bindings, ...(services.get(workload) ?? []).map(({ service }) => service)],
      isLikely: bindings.length > 0 || OPERATOR_NAME.test(name),
    };
  });
  const all = new Set(workloads.flatMap(({ parts }) => parts));
  const likely = new Set(workloads.flatMap(({ parts, isLikely }) => (isLikely ? parts : [])));
  const crds = new Set(leaving.filter(isCrd));

  return (object) => {
    const losesCrd = crds.has(object) || graph.linksFrom(object).some(({ to }) => crds.has(to));
    return [...(losesCrd ? all : likely)].filter((part) => part !== object);
  };
}
