import type { KubeObject } from '../../model/object.js';
import { TYPES } from '../../model/resource-type.js';
import { desiredReplicas, isObserved, statusCount } from '../fields.js';
import { type Health, ready, UNOBSERVED } from '../health.js';
import { isScaledToZero, type Revisions, rolloutHealth } from '../pods/rollout.js';
import type { Scene } from '../scene.js';

export function replicaSetHealth(replicaSet: KubeObject, scene: Scene): Health {
  if (isScaledToZero(replicaSet)) return ready('scaled to zero');
  if (!isObserved(replicaSet)) return UNOBSERVED;
  const desired = desiredReplicas(replicaSet);
  const total = statusCount(replicaSet, 'replicas');
  const hadPods = scene.written && statusCount(scene.object, 'replicas') > 0;
  return rolloutHealth(
    {
      desired,
      needed: desired,
      available: statusCount(replicaSet, 'availableReplicas'),
      surplus: total - desired,
      pods: replicaSetPods(replicaSet, scene),
      creator: total < desired ? replicaSet : undefined,
      notice: hadPods ? 'a ReplicaSet does not replace its running pods when its template changes' : undefined,
    },
    scene,
  );
}

export function replicaSetPods(replicaSet: KubeObject, scene: Scene): Revisions | undefined {
  const current = scene.owned(TYPES.pod, replicaSet);
  return current && { current, outdated: [] };
}
