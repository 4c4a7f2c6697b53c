import type { KubeObject } from '../../model/object.js';
import { TYPES } from '../../model/resource-type.js';
import type { HealthContext } from '../context.js';
import { isObserved, statusCount } from '../fields.js';
import { type Health, heldBack, ready, UNOBSERVED } from '../health.js';
import { type Revisions, rolloutHealth, splitRevisions } from '../pods/rollout.js';
import { onDeleteMessage, updatesOnDelete } from './stateful-set.js';

export function daemonSetHealth(set: KubeObject, scene: HealthContext): Health {
  if (!isObserved(set)) return UNOBSERVED;
  const desired = statusCount(set, 'desiredNumberScheduled');
  if (desired === 0) return ready('no node matches it', { notice: 'no node matches it, so it runs no pod' });

  const total = statusCount(set, 'currentNumberScheduled');
  const updated = statusCount(set, 'updatedNumberScheduled');
  if (updatesOnDelete(set) && updated < total && scene.directives.requiredRollout !== 'full') {
    return heldBack('OnDelete', onDeleteMessage(total - updated, total));
  }

  const pods = daemonSetPods(set, scene);
  return rolloutHealth(
    {
      desired,
      needed: desired,
      available: Math.min(updated, statusCount(set, 'numberAvailable')),
      surplus: total - updated,
      pods,
      creator: (pods?.current.length ?? total) < desired ? set : undefined,
    },
    scene,
  );
}

export function daemonSetPods(set: KubeObject, scene: HealthContext): Revisions | undefined {
  const pods = scene.owned(TYPES.pod, set);
  if (!pods) return undefined;
  const generation = set.metadata.annotations?.['deprecated.daemonset.template.generation'];
  const sample = pods.find((pod) => pod.metadata.labels?.['pod-template-generation'] === generation);
  // After a rollback, pods of an earlier generation can have the present template. Their hash shows it.
  const hashOf = (pod: KubeObject) => pod.metadata.labels?.['controller-revision-hash'];
  const allUpdated = statusCount(set, 'updatedNumberScheduled') >= statusCount(set, 'desiredNumberScheduled');
  return splitRevisions(pods, (pod) => (sample ? hashOf(pod) === hashOf(sample) : allUpdated));
}
