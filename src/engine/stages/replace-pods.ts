import { pollOnChanges } from '../../kube/poll-on-changes.js';
import { labelsOfOwned } from '../../kube/selection.js';
import { formatDuration } from '../../model/duration.js';
import { TimeoutError } from '../../model/errors.js';
import { dig, digString } from '../../model/json.js';
import { controllerOf, type KubeObject, refKey, refOf } from '../../model/object.js';
import { TYPES } from '../../model/resource-type.js';
import { formatSelector } from '../../model/selector.js';
import { podReplacementGuard } from '../../plan/guards/own-objects.js';
import type { ReplacePodsStage } from '../../plan/plan.js';
import { controlledBy } from '../../workloads/owners.js';
import { isReady } from '../../workloads/pods.js';
import type { ExecutionContext } from '../context.js';
import { deleteObject } from '../delete-gate.js';
import { appliedObjects } from '../journal.js';
import { awaitVerdicts } from './wait.js';

/** Never deletes a ready pod while another one is not ready. */
export async function replacePods(
  context: ExecutionContext,
  { phase, workload: ref }: ReplacePodsStage,
): Promise<void> {
  const { cluster, waiter, journal, signal } = context;
  const applied = appliedObjects(journal.entries).get(refKey(ref));
  if (!applied) throw new Error('pods are replaced only after their workload has been applied');
  const { change, object: workload } = applied;
  const labelSelector = formatSelector(labelsOfOwned(workload));
  const listPods = async () =>
    controlledBy(workload, await cluster.list(TYPES.pod, ref.namespace, { labelSelector, signal })).sort((a, b) =>
      refOf(a).name.localeCompare(refOf(b).name, 'en', { numeric: true }),
    );

  // A pod that is deleted before the controller has seen the new template would come back with the old one.
  const isObserved = (live: KubeObject) =>
    Number(dig(live, 'status', 'observedGeneration')) >= (workload.metadata.generation ?? 0);
  await waiter.until(phase, change.type, workload, { what: 'the controller to see the change', test: isObserved });

  let pods = await listPods();
  const oldUids = new Set(pods.map(({ metadata }) => metadata.uid));
  const isOld = ({ metadata }: KubeObject) => oldUids.has(metadata.uid);
  for (let last = pods.findLast(isOld); last; last = pods.findLast(isOld)) {
    // A StatefulSet recreates a pod only when those below it are ready, so unready pods go first, lowest first.
    let pod = pods.find((pod) => !isReady(pod)) ?? last;
    if (isOld(pod)) {
      await deleteObject(cluster, podReplacementGuard(pod, workload), { signal });
      await waiter.until(phase, TYPES.pod, pod, { what: 'the old pod to stop' });
      pod = await awaitSuccessor(context, pod, labelSelector, listPods);
    }
    // The pod is listed in the result, because a failure here is explained by this pod.
    journal.append({ type: 'planned', resource: { ...refOf(pod), phase, action: 'replaced' } });
    const directives = { timeoutMs: change.directives.timeoutMs };
    await awaitVerdicts(context, phase, [{ type: TYPES.pod, object: pod, directives, written: true, task: false }]);
    pods = await listPods();
  }
}

async function awaitSuccessor(
  context: ExecutionContext,
  old: KubeObject,
  labelSelector: string,
  listPods: () => Promise<KubeObject[]>,
): Promise<KubeObject> {
  const kind = controllerOf(old)?.kind;
  const slotOf = (pod: KubeObject) => (kind === 'DaemonSet' ? digString(pod, 'spec', 'nodeName') : pod.metadata.name);
  const isSuccessor = (pod: KubeObject) => pod.metadata.uid !== old.metadata.uid && slotOf(pod) === slotOf(old);
  const timeoutMs = context.settings.globalTimeoutMs;
  const pods = { type: TYPES.pod, namespace: refOf(old).namespace, labelSelector };
  const find = async () => (await listPods()).find(isSuccessor);
  const successor = await pollOnChanges(context, [pods], find, { timeoutMs, intervalMs: 500 });
  if (successor) return successor;
  const message = `no pod replaced it within ${formatDuration(timeoutMs)}. See the events of its ${kind}.`;
  throw new TimeoutError([{ resource: refOf(old), message }]);
}
