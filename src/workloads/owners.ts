import { controllerOf, type KubeObject } from '../model/object.js';

/** The candidates whose controller is `owner`. */
export function controlledBy<T extends KubeObject>(owner: KubeObject, candidates: readonly T[]): T[] {
  const { uid } = owner.metadata;
  return uid === undefined ? [] : candidates.filter((candidate) => controllerOf(candidate)?.uid === uid);
}

/** The candidate that is the controller of `object`. */
export function findController<T extends KubeObject>(object: KubeObject, candidates: readonly T[]): T | undefined {
  const controller = controllerOf(object);
  return controller && candidates.find(({ metadata }) => metadata.uid === controller.uid);
}

/** It goes by the name of the pod's ReplicaSet, which may be unreadable, or be deleted while its pods are still stopping. */
export function isPodOfDeployment(pod: KubeObject, deployment: KubeObject): boolean {
  return controllerOf(pod)?.name === `${deployment.metadata.name}-${pod.metadata.labels?.['pod-template-hash']}`;
}
