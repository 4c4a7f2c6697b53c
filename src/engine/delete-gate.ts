import type { CallOptions, Cluster } from '../kube/cluster.js';
import type { DeletePermit } from '../model/permit.js';

/** The only place that sends a delete. It takes a permit from the guards, which names one object by its UID. */
export function deleteObject(
  cluster: Cluster,
  permit: DeletePermit | undefined,
  options: CallOptions & { urgent?: boolean },
): Promise<void> {
  if (!permit) throw new Error('no guard has permitted this delete');
  const { type, ref, uid, resourceVersion, propagation } = permit;
  return cluster.delete(type, ref, { ...options, uid, resourceVersion, propagation });
}
