import type { KubeObject } from '../../model/object.js';
import { TYPES } from '../../model/resource-type.js';
import { isObserved, statusCount } from '../../workloads/conditions.js';
import { daemonSetRevisions, type Revisions } from '../../workloads/revisions.js';
import { updatesOnDelete } from '../../workloads/rollout.js';
import type { HealthContext } from '../context.js';
import { type Health, heldBack, ready, UNOBSERVED } from '../health.js';
import { rolloutHealth } from '../pods/rollout.js';
import { onDeleteMessage } from './stateful-set.js';

export function daemonSetHealth(set: KubeObject, context: HealthContext): Health {
  if (!isObserved(set)) return UNOBSERVED;
  const desired = statusCount(set, 'desiredNumberScheduled');
  if (desired === 0) return ready('no node matches it', { notice: 'no node matches it, so it runs no pod' });

  const total = statusCount(set, 'currentNumberScheduled');
  const updated = statusCount(set, 'updatedNumberScheduled');
  if (updatesOnDelete(set) && updated < total && context.directives.requiredRollout !== 'full') {
    return heldBack('OnDelete', onDeleteMessage(total - updated, total));
  }

  const pods = daemonSetPods(set, context);
  return rolloutHealth(
    {
      desired,
      needed: desired,
      available: Math.min(updated, statusCount(set, 'numberAvailable')),
      surplus: total - updated,
      pods,
      creator: (pods?.current.length ?? total) < desired ? set : undefined,
    },
    context,
  );
}

export function daemonSetPods(set: KubeObject, context: HealthContext): Revisions | undefined {
  const pods = context.ownedBy(TYPES.pod, set);
  return pods && daemonSetRevisions(set, pods);
}
