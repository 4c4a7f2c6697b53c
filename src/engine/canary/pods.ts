// Waits for the pods of deleted twins. Each wait has a limit, a failed read ends it, and neither is an error.
import type { Connection } from '../../kube/cluster.js';
import { pollOnChanges } from '../../kube/poll-on-changes.js';
import { groupBy } from '../../model/collections.js';
import { dig } from '../../model/json.js';
import { type KubeObject, refOf } from '../../model/object.js';
import { TYPES } from '../../model/resource-type.js';
import { formatSelector } from '../../model/selector.js';
import { TRACK } from '../../plan/canary/objects.js';
import { isPodOfDeployment } from '../../workloads/owners.js';
import { podSpecOf } from '../../workloads/pod-spec.js';
import { isActive, isTerminal } from '../../workloads/pods.js';
import { isDeployment } from '../../workloads/rollout.js';

/** How long the garbage collector gets to tell them to stop. */
const STOPPING_MS = 10_000;

/** From then on, they get no new requests. */
export function awaitPodsStopping(connection: Connection, deleted: readonly KubeObject[]): Promise<void> {
  return awaitPods(connection, deleted, STOPPING_MS, isActive);
}

export function awaitPodsGone(connection: Connection, deleted: readonly KubeObject[]): Promise<void> {
  const graces = deleted.map((object) => Number(dig(podSpecOf(object), 'terminationGracePeriodSeconds') ?? 30));
  return awaitPods(connection, deleted, Math.max(...graces) * 1000 + STOPPING_MS, (pod) => !isTerminal(pod));
}

async function awaitPods(
  { cluster, signal }: Connection,
  deleted: readonly KubeObject[],
  timeoutMs: number,
  remains: (pod: KubeObject) => boolean,
): Promise<void> {
  const all = deleted.filter(isDeployment);
  const labelSelector = formatSelector(TRACK);
  const waits = [...groupBy(all, (twin) => refOf(twin).namespace)].map(([namespace, twins]) => {
    const check = async () => {
      const pods = await cluster.list(TYPES.pod, namespace, { labelSelector, signal });
      return !pods.some((pod) => remains(pod) && twins.some((twin) => isPodOfDeployment(pod, twin))) || undefined;
    };
    const pace = { timeoutMs, intervalMs: 50, maxIntervalMs: 500 };
    return pollOnChanges({ cluster, signal }, [{ type: TYPES.pod, namespace, labelSelector }], check, pace);
  });
  await Promise.allSettled(waits);
}
