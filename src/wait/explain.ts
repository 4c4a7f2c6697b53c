// Gathers the evidence for a failure: warning events, and the log of the container at fault.

import { readEvents } from '../health/cluster-events.js';
import type { WaitTarget } from '../health/context.js';
import type { Failed } from '../health/health.js';
import { SEE_LOG } from '../health/pods/causes.js';
import { hasStatus } from '../kube/errors.js';
import { KEYS } from '../kube/object-index.js';
import type { Explanation, Judgement } from '../model/events.js';
import { groupKind, refOf } from '../model/object.js';
import { TYPES } from '../model/resource-type.js';
import { condition } from '../workloads/conditions.js';
import { QUEUE_PROXY } from '../workloads/knative.js';
import { controlledBy } from '../workloads/owners.js';
import { containersIn } from '../workloads/pods.js';
import type { Pod } from '../workloads/types.js';
import { WITHHELD, withEvidenceTimeout } from './event-queue.js';
import { failureMayQuote, quotable } from './quoting.js';
import type { WaitResult } from './reducer/types.js';
import { LOGS_FORBIDDEN } from './task-logs.js';
import type { WaiterContext } from './waiter-context.js';

const MAX_EVENTS = 8;
const WITHOUT_LOG = 'There is no log to show. Find out why it exits, then deploy again.';

type Failure = WaitResult & { outcome: Failed };

/** A failure's message and evidence, ready to be masked. `streamed` is what a task's containers printed last. */
export async function explain(
  shared: WaiterContext,
  target: WaitTarget,
  failure: Failure,
  streamed?: Explanation['logs'],
): Promise<Pick<Judgement, 'message' | 'explanation'>> {
  const { outcome, pods } = failure;
  const [isMasked, events, logs = []] = await Promise.all([
    shared.events.learnSecrets(quotable(target, pods)),
    shared.options.failureEvents ? warningEvents(shared, target, failure) : [],
    streamed
      ? pickStreamed(streamed, outcome)
      : withEvidenceTimeout(shared.signal, (signal) => lastLines(shared, failure, signal)),
  ]);
  const advice = isMasked && logs.length > 0 ? outcome.hint : outcome.hint?.replace(SEE_LOG, WITHOUT_LOG);
  const hint = advice ? { hint: advice } : {};
  // An event can hold a probe's output, so it is no safer to show than a log.
  if (isMasked) return { message: outcome.message, explanation: { ...hint, events, logs } };
  const message = failureMayQuote(target, outcome.reason) ? WITHHELD : `${outcome.message}; ${WITHHELD}`;
  return { message, explanation: { ...hint, events: [], logs: [] } };
}

async function warningEvents(shared: WaiterContext, target: WaitTarget, { live, pods }: Failure) {
  const informer = shared.informers.of(target).get(TYPES.event);
  await withEvidenceTimeout(shared.signal, () => (informer.state === 'live' ? informer.refresh() : informer.loaded));

  // When a Deployment's pods are refused, the event is on its ReplicaSet.
  const replicaSets =
    groupKind(target.type) === 'Deployment.apps' ? shared.informers.of(target).existing(TYPES.replicaSet) : undefined;
  const creators = (replicaSets?.find(KEYS.ownedBy(target.object)) ?? []).filter(
    (replicaSet) => condition(replicaSet, 'ReplicaFailure') || controlledBy(replicaSet, pods).length > 0,
  );
  const involved = new Set([live ?? target.object, ...pods, ...creators].map(KEYS.about));
  const warnings = readEvents([...involved].flatMap(informer.find)).filter(({ warning }) => warning);

  // Replicas repeat each other's events, apart from their own names.
  const distinct = new Map<string, Explanation['events'][number]>();
  for (const { object, reason, message, count } of warnings) {
    const key = `${reason} ${message.replace(/pods "[^"]*"|pod \S+_\S+/g, '')}`;
    const earlier = distinct.get(key)?.count ?? 0;
    distinct.delete(key);
    distinct.set(key, { object, reason, message, count: count + earlier });
  }
  return [...distinct.values()].slice(-MAX_EVENTS);
}

function pickStreamed(streamed: Explanation['logs'], { container: atFault }: Failed): Explanation['logs'] {
  const lastPod = atFault?.pod ?? streamed.at(-1)?.pod;
  const ofPod = streamed.filter(
    ({ pod, container }) => pod === lastPod && container === (atFault?.container ?? container),
  );
  return [...new Map(ofPod.map((log) => [log.container, log])).values()];
}

async function lastLines(shared: WaiterContext, { outcome, pods }: Failure, signal: AbortSignal) {
  const tailLines = shared.options.failureLogLines;
  const atFault = outcome.container ?? (outcome.state === 'timed-out' ? unreadyContainer(pods) : undefined);
  const pod = pods.find(({ metadata }) => metadata.name === atFault?.pod);
  if (!atFault || !pod || tailLines === 0) return [];

  const read = (previous: boolean) => {
    const address = { ...refOf(pod), container: atFault.container, previous };
    return shared.cluster.readLog(address, { tailLines, signal }).catch((error) => {
      if (hasStatus(error, 403)) shared.warnOnce(LOGS_FORBIDDEN);
      return [];
    });
  };
  // The container may have restarted since it was observed, which moves the crashed run to the other log.
  const first = await read(atFault.previous);
  const lines = first.length > 0 ? first : await read(!atFault.previous);
  return lines.length > 0 ? [{ pod: atFault.pod, container: atFault.container, lines }] : [];
}

function unreadyContainer(pods: Pod[]): Failed['container'] {
  // Knative's proxy is unready on behalf of the application, whose log has the reason.
  const running = pods.flatMap(containersIn).filter(({ name, runningSince }) => runningSince && name !== QUEUE_PROXY);
  const container = running.find(({ ready }) => !ready) ?? running[0];
  return container && { pod: container.pod, container: container.name, previous: false };
}
