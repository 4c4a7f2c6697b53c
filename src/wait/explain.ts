import { readEvents } from '../health/cluster-events.js';
import type { Failed } from '../health/health.js';
import { currentPodsOf } from '../health/workload-pods.js';
import { hasStatus } from '../kube/errors.js';
import { unlessAborted } from '../model/abort.js';
import type { Explanation } from '../model/events.js';
import { controllerOf, type KubeObject, refOf } from '../model/object.js';
import { TYPES } from '../model/resource-type.js';
import { condition } from '../workloads/conditions.js';
import { containersIn } from '../workloads/pods.js';
import type { InformerFactory } from './informer-factory.js';
import { LOGS_FORBIDDEN } from './task-logs.js';
import type { WaitResult } from './track.js';

const MOST_EVENTS = 8;
/** Evidence is a courtesy: a cluster that has stopped answering must not hold up the verdict. */
const PATIENCE_MS = 5000;

/** The evidence for a failure. `streamed` is what a task's containers printed last. */
export async function explain(
  world: InformerFactory,
  failure: Failed,
  answer: WaitResult,
  streamed?: Explanation['logs'],
): Promise<Explanation> {
  const object = answer.live ?? answer.context.object;
  const pods = currentPodsOf(object, answer.context);
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), PATIENCE_MS);
  const signal = AbortSignal.any([world.signal, patience.signal]);
  const [events, logs] = await Promise.all([
    world.options.failureEvents ? warnings(world, answer, [object, ...pods], signal) : [],
    streamed ? pick(streamed, failure) : unlessAborted(lastLines(world, failure, pods, signal), signal).catch(() => []),
  ]).finally(() => clearTimeout(timer));
  return { ...(failure.hint && { hint: failure.hint }), events, logs };
}

async function warnings(world: InformerFactory, { context }: WaitResult, objects: KubeObject[], signal: AbortSignal) {
  // Events about a cluster-scoped object are kept in `default`.
  const source = world.source(TYPES.event, context.object.metadata.namespace ?? 'default');
  const caughtUp = source.state === 'live' ? source.refresh() : source.loaded;
  // A probe's output ends up in an event, so this is no safer to show than a log.
  const masking = Promise.all(objects.filter(({ kind }) => kind === 'Pod').map(world.options.beforeLogs));
  const mayShow = unlessAborted(masking, signal).then(
    () => true,
    () => false,
  );
  await unlessAborted(caughtUp, signal).catch(() => {});
  if (!(await mayShow)) return [];

  // A Deployment's ReplicaSet is the one to hear that its pods were refused.
  const isDeployment = context.type.group === 'apps' && context.type.kind === 'Deployment';
  const replicaSets = (isDeployment && context.ownedBy(TYPES.replicaSet, context.object)) || [];
  const creators = replicaSets.filter(
    (set) => condition(set, 'ReplicaFailure') || objects.some((pod) => controllerOf(pod)?.uid === set.metadata.uid),
  );
  const all = readEvents([...new Set([...objects, ...creators])].flatMap((about) => context.eventsAbout(about) ?? []));
  // Replicas repeat each other, word for word but for their names.
  const distinct = new Map<string, Explanation['events'][number]>();
  for (const { object, reason, message, count } of all.filter(({ warning }) => warning)) {
    const key = `${reason} ${message.replace(/pods "[^"]*"|pod \S+_\S+/g, '')}`;
    const earlier = distinct.get(key)?.count ?? 0;
    distinct.delete(key);
    distinct.set(key, { object, reason, message, count: count + earlier });
  }
  return [...distinct.values()].slice(-MOST_EVENTS);
}

function pick(streamed: Explanation['logs'], { container: culprit }: Failed): Explanation['logs'] {
  const lastPod = culprit?.pod ?? streamed.at(-1)?.pod;
  const ofPod = streamed.filter(
    ({ pod, container }) => pod === lastPod && container === (culprit?.container ?? container),
  );
  return [...new Map(ofPod.map((log) => [log.container, log])).values()];
}

async function lastLines(world: InformerFactory, failure: Failed, pods: KubeObject[], signal: AbortSignal) {
  const { failureLogLines: tailLines, beforeLogs } = world.options;
  const culprit = failure.container ?? (failure.state === 'timed-out' ? unready(pods) : undefined);
  const pod = pods.find(({ metadata }) => metadata.name === culprit?.pod);
  if (!culprit || !pod || tailLines === 0) return [];

  const read = (previous: boolean) => {
    const address = { ...refOf(pod), container: culprit.container, previous };
    return world.cluster.readLog(address, { tailLines, signal }).catch((error) => {
      if (hasStatus(error, 403)) world.warnOnce(LOGS_FORBIDDEN);
      return [];
    });
  };
  await beforeLogs(pod);
  // The container may have restarted since it was seen, which moves the crashed run to the other log.
  const first = await read(culprit.previous);
  const lines = first.length > 0 ? first : await read(!culprit.previous);
  return lines.length > 0 ? [{ pod: culprit.pod, container: culprit.container, lines }] : [];
}

function unready(pods: KubeObject[]): Failed['container'] {
  const running = pods.flatMap(containersIn).filter(({ runningSince }) => runningSince);
  const container = running.find(({ ready }) => !ready) ?? running[0];
  return container && { pod: container.pod, container: container.name, previous: false };
}
