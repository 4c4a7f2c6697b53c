import { TYPES } from '../../model/resource-type.js';
import { isObserved } from '../../workloads/conditions.js';
import { daemonSetRevisions, type Revisions } from '../../workloads/revisions.js';
import { updatesOnDelete } from '../../workloads/rollout.js';
import type { DaemonSet } from '../../workloads/types.js';
import type { HealthContext } from '../context.js';
import { type Health, heldBack, ready, UNOBSERVED } from '../health.js';
import { rolloutHealth } from '../pods/rollout.js';
import { onDeleteMessage } from './stateful-set.js';

export function daemonSetHealth(set: DaemonSet, context: HealthContext): Health {
  if (!isObserved(set)) return UNOBSERVED;
  const desired = set.status?.desiredNumberScheduled ?? 0;
  if (desired === 0) return ready('no node matches it', { notice: 'no node matches it, so it runs no pods' });

  const total = set.status?.currentNumberScheduled ?? 0;
  const updated = set.status?.updatedNumberScheduled ?? 0;
  if (updatesOnDelete(set) && updated < total && context.directives.requiredRollout !== 'full') {
    return heldBack('OnDelete', onDeleteMessage(total - updated, total));
  }

  const pods = daemonSetPods(set, context);
  return rolloutHealth(
    {
      desired,
      needed: desired,
      available: Math.min(updated, set.status?.numberAvailable ?? 0),
      surplus: total - updated,
      pods,
      creator: (pods?.current.length ?? total) < desired ? set : undefined,
    },
    context,
  );
}

export function daemonSetPods(set: DaemonSet, context: HealthContext): Revisions | undefined {
  const pods = context.ownedBy(TYPES.pod, set);
  return pods && daemonSetRevisions(set, pods);
}
