// Nothing names the controller that removes a finalizer, so these go by what the objects suggest.
import { groupKind, type KubeObject } from '../../model/object.js';
import { isWorkloadOrPod } from '../../workloads/rollout.js';
import { runsToCompletion } from '../../workloads/tasks.js';
import { isCrd } from '../kinds.js';
import type { Graph } from './graph.js';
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
 * workload may be, if the object's CRD is the set's. Otherwise it needs permissions of its own, or an operator's name.
 */
export function operatorsAmong(
  leaving: readonly KubeObject[],
  graph: Graph & { objects: readonly KubeObject[] },
): (object: KubeObject) => KubeObject[] {
  const bindings = graph.objects.filter(isBinding);
  const services = leaving.filter((object) => groupKind(object) === 'Service');
  const workloads = leaving
    .filter((object) => isWorkloadOrPod(object) && !runsToCompletion(object))
    .map((workload) => {
      const account = referencesOf(workload).find(({ kind }) => kind === 'ServiceAccount')?.name ?? 'default';
      const grants = bindings.filter((binding) =>
        referencesOf(binding).some(
          ({ kind, name, namespace }) =>
            kind === 'ServiceAccount' && name === account && namespace === workload.metadata.namespace,
        ),
      );
      return {
        parts: [workload, ...grants, ...services.filter((service) => graph.backendsOf(service).includes(workload))],
        isLikely: grants.length > 0 || OPERATOR_NAME.test(workload.metadata.name ?? ''),
      };
    });

  return (object) => {
    const hasOwnCrd =
      isCrd(object) || graph.linksFrom(object).some(({ relation, to }) => relation === 'belongs' && isCrd(to));
    return workloads
      .flatMap(({ parts, isLikely }) => (hasOwnCrd || isLikely ? parts : []))
      .filter((part) => part !== object);
  };
}
