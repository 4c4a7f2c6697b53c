import { formatDuration } from '../model/duration.js';
import { TimeoutError } from '../model/errors.js';
import { dig, digString } from '../model/json.js';
import { controllerOf, type KubeObject, refOf } from '../model/object.js';
import { TYPES } from '../model/resource-type.js';
import { sleep } from '../model/time.js';
import type { WaitTarget } from '../wait/waiter.js';
import { condition } from '../workloads/conditions.js';
import { judge } from './judging.js';
import type { Session } from './session.js';

/** Rolls a StatefulSet or DaemonSet that does not roll by itself: one pod at a time, and no ready one while another is not. */
export async function replacePods(session: Session, { type, object: workload, directives }: WaitTarget): Promise<void> {
  const { cluster, waiter, signal } = session;
  const resource = refOf(workload);
  const ownPods = async () => {
    const pods = await cluster.list(TYPES.pod, resource.namespace, { signal });
    return pods
      .filter((pod) => controllerOf(pod)?.uid === workload.metadata.uid)
      .sort((a, b) => refOf(a).name.localeCompare(refOf(b).name, 'en', { numeric: true }));
  };

  // A pod deleted before the controller has seen the new template would come back with the old one.
  const seen = (live: KubeObject) =>
    Number(dig(live, 'status', 'observedGeneration')) >= (workload.metadata.generation ?? 0);
  await waiter.until('apply', type, workload, { what: 'the controller to see the change', test: seen });

  const awaitReady = (object: KubeObject) => {
    // Listed in the result, since a failure here is this pod's and is explained by it.
    session.ledger.open({ ...refOf(object), phase: 'apply', action: 'replaced' });
    const { timeoutMs } = directives;
    return judge(session, 'apply', [
      { type: TYPES.pod, object, directives: { timeoutMs }, written: true, task: false },
    ]);
  };

  let pods = await ownPods();
  const old = new Set(pods.map(({ metadata }) => metadata.uid));
  const isOld = ({ metadata }: KubeObject) => old.has(metadata.uid);
  for (let last = pods.findLast(isOld); last; last = pods.findLast(isOld)) {
    // A StatefulSet makes no pod anew until those below it are ready, so those that are not go lowest first.
    const pod = pods.find((pod) => !condition(pod, 'Ready', 'True')) ?? last;
    if (isOld(pod)) {
      await cluster.delete(TYPES.pod, refOf(pod), { uid: pod.metadata.uid ?? '', signal });
      await waiter.until('apply', TYPES.pod, pod, { what: 'the old pod to stop' });
    }
    await awaitReady(isOld(pod) ? await successorOf(session, pod, ownPods) : pod);
    pods = await ownPods();
  }
}

async function successorOf(
  { settings, signal }: Session,
  old: KubeObject,
  ownPods: () => Promise<KubeObject[]>,
): Promise<KubeObject> {
  const place = (pod: KubeObject) =>
    controllerOf(pod)?.kind === 'DaemonSet' ? digString(pod, 'spec', 'nodeName') : pod.metadata.name;
  const deadline = performance.now() + settings.globalTimeoutMs;
  while (performance.now() < deadline) {
    const successor = (await ownPods()).find(
      (pod) => pod.metadata.uid !== old.metadata.uid && place(pod) === place(old),
    );
    if (successor) return successor;
    await sleep(500, signal);
  }
  const message = `no pod took its place within ${formatDuration(settings.globalTimeoutMs)}. See the events of its ${controllerOf(old)?.kind}.`;
  throw new TimeoutError([{ resource: refOf(old), message }]);
}
