// When a release drops an autoscaler and declares `replicas`, the deploy has to end at the declared count.
import { groupBy } from '../model/collections.js';
import { dig } from '../model/json.js';
import { type KubeObject, refOf } from '../model/object.js';
import { declaresReplicas, isAutoscaler, scaledNameOf, scales, wasAutoscaled } from './autoscalers.js';
import type { ResourceChange } from './change.js';
import type { Prune } from './plan.js';
import { foundIn, type Listing } from './snapshot.js';

export interface ReplicaHandover {
  /** The given changes. Those that no autoscaler will scale any more take over `spec.replicas`. */
  changes: ResourceChange[];
  /** An autoscaler works until it is pruned, so these write `replicas` again afterwards. */
  rescales: ResourceChange[];
}

export function planReplicaHandover(
  changes: readonly ResourceChange[],
  prunes: readonly Prune[],
  autoscalers: readonly Listing[],
): ReplicaHandover {
  const scalers = (objects: KubeObject[]) => objects.filter((object) => dig(object, 'spec', 'scaleTargetRef'));
  const live = foundIn(autoscalers).map(({ object }) => object);
  // A prune may hold only the object's metadata.
  const inFull = (object: KubeObject) => live.find(({ metadata }) => metadata.uid === object.metadata.uid) ?? object;
  const pruned = scalers(prunes.flatMap(({ object, skip }) => (skip ? [] : inFull(object))));
  const declared = groupBy(scalers(changes.map(({ object }) => object)), scaledNameOf);
  const rescales: ResourceChange[] = [];

  const handOver = (change: ResourceChange): ResourceChange => {
    const { ref, write } = change;
    const isScaled = declared.get(ref.name)?.some((autoscaler) => scales(autoscaler, change));
    if (!declaresReplicas(change.object) || isScaled) return change;
    const former = pruned.filter((autoscaler) => scales(autoscaler, change));
    const isLongGone =
      write.live !== undefined &&
      wasAutoscaled(write.live) &&
      autoscalers.some(
        ({ state, type, namespace }) => state === 'found' && isAutoscaler({ ref: type }) && namespace === ref.namespace,
      ) &&
      !live.some((autoscaler) => scales(autoscaler, change));
    if (former.length === 0 && !isLongGone) return change;

    const taking = { ...change, write: { ...write, takesReplicas: write.method === 'server-side' } };
    if (former.length > 0) {
      const method = write.method === 'replace-force' ? 'replace' : write.method;
      const afterPruning = former.map(refOf);
      rescales.push({
        ...taking,
        action: 'update',
        reason: 'AutoscalerPruned',
        afterPruning,
        write: { ...taking.write, method },
      });
    }
    return taking;
  };
  return { changes: changes.map(handOver), rescales };
}
