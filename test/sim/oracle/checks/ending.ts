import { hasCanaryName } from '../../canary.js';
import { SECRET_PREFIX } from '../../story/manifests.js';
import { isTaskPart } from '../../story/story.js';
import { keyOf } from '../history.js';
import { isCurrent, podsOf } from '../pods.js';
import { changesSet, isPreview, isUndisturbed, limitOf, phaseTime, verifies } from '../runs.js';
import { unfinishedAt } from '../tasks.js';
import { strandedMs } from '../workload-excuses.js';

const SECRET_FORMS = [SECRET_PREFIX, Buffer.from(SECRET_PREFIX).toString('base64')];
const HMAC_KEY = 'state.davit/config-key';
const SECRET_VALUE = new RegExp(`${SECRET_PREFIX}[\\w-]*`, 'g');

export const hasSecret = (text: string) => SECRET_FORMS.some((form) => text.includes(form));

/** A run ends with one result, explains a failure, and writes nothing once it has been told to stop. */
export function* ending({ count }, run) {
  const { events, result, signal, writes, endedAt } = run;
  const [write] = [...writes, ...run.recordWrites];
  if (write && (isPreview(run) || ['history', 'status'].includes(run.command))) yield `it sent a ${write.verb}`;
  if (!result) return;
  count(`${run.command}${run.flags.dryRun ? ' --dry-run' : ''}: ${result.status}`);
  if (events.filter(({ type }) => type === 'result').length !== 1 || events.at(-1).type !== 'result')
    yield 'the result is not the one last event';
  const unexpected = JSON.stringify(result).match(/Unexpected error[^"]*/);
  if (unexpected) yield unexpected[0];
  const isExplained = result.errors.length > 0 || result.resources.some(isBad);
  if (['failure', 'timeout'].includes(result.status) && !isExplained) yield `${result.status}, with no cause given`;
  const cleansUp = (it) => it.kind === 'Lease' || (it.verb === 'delete' && hasCanaryName(it));
  const late = writes.find((it) => it.at > endedAt || (it.afterSignal && !cleansUp(it)));
  if (late) yield `it began to ${late.verb} ${late.kind}/${late.name} after it was stopped`;
  // Only a header may be opened and closed after a signal.
  const lateRecord = run.recordWrites.find(
    ({ at, afterSignal, kind, verb }) => at > endedAt || (afterSignal && (kind === 'Secret' || verb === 'delete')),
  );
  if (lateRecord) yield `it began to ${lateRecord.verb} a ${lateRecord.kind} of the history after it was stopped`;
  if (signal && endedAt - signal.at > 1800) yield `it ended ${endedAt - signal.at} ms after SIGTERM`;
}

export function* status({ history, count }, run) {
  const { result, signal, events } = run;
  if (!result || !changesSet(run)) return;
  if (result.status === 'interrupted' && !signal) yield 'interrupted, with no signal';
  if (result.status === 'success' && (result.errors.length > 0 || result.resources.some(isBad)))
    yield 'success, with an error in the result';
  if (result.status === 'timeout') {
    if (events.some(hasFailed)) yield 'timeout, although something failed';
    const rollback = events.findLast(({ type, phase }) => type === 'phase' && phase === 'rollback');
    if (rollback?.state === 'failed') yield 'timeout, although the rollback failed';
    const shortest = Math.min(limitOf(run), run.flags.lockTimeoutMs ?? Infinity);
    const isPastDeadline = result.resources.some(({ reason }) => reason === 'ProgressDeadlineExceeded');
    // This fault stands for 90 s without an answer, after which a delete stops waiting.
    const hasGivenUp = run.command === 'delete' && run.faults.some(({ what }) => what === 'unreachable');
    if (result.durationMs < shortest && !isPastDeadline && !hasGivenUp)
      yield `timeout after ${result.durationMs} ms, before any limit`;
  }
  const expected = expectedStatus(history, run);
  const setting = history.actions.some(({ at }) => at <= run.endedAt) ? ', with a node lost' : '';
  if (expected) count(`bad release that has to end in ${expected}${setting}`);
  if (expected && result.status !== expected) yield `${result.status}, where the release calls for ${expected}`;
}

export function* secrecy({ history, count }, run) {
  const { events } = run;
  const text = JSON.stringify(events);
  if (text.includes('***')) count('run that masked a secret');
  const keys = history
    .changesOf('Secret/database')
    .flatMap(({ object }) => object.metadata.annotations?.[HMAC_KEY] ?? []);
  const isLeak = (text) => hasSecret(text) || keys.some((key) => text.includes(key));
  if (!isLeak(text)) return;
  for (const event of events) {
    const shown = JSON.stringify(event).replace(SECRET_VALUE, (value) =>
      isUnknowable(history, run, value, event.at) ? '' : value,
    );
    if (isLeak(shown)) yield `a secret is in ${shown}`;
  }
}

/** The documented limit: a pod prints a value that someone else has since removed from its Secret. */
function isUnknowable(history, run, value: string, time: number): boolean {
  const encoded = Buffer.from(value).toString('base64');
  const holds = (secret) => secret?.data?.PASSWORD === encoded;
  const last = history.changesOf('Secret/database').findLast(({ at, previous }) => at <= time && holds(previous));
  const isDeclared = run.manifests.some((it) => holds(it) || it.stringData?.PASSWORD === value);
  return last && last.actor !== run.name && !holds(history.at('Secret/database', time)) && !isDeclared;
}

const hasFailed = ({ action, verdict, phase }) => phase !== 'validate' && (action === 'failed' || verdict === 'failed');
const isBad = (resource) => hasFailed(resource) || resource.verdict === 'timed-out';

const OTHER_TROUBLE = ['paused', 'fatal', 'crashAfterMs', 'unreadyAfterMs', 'deadlineSeconds'];

/** The status that a release with one flaw has to end in, where nothing else could decide it. */
function expectedStatus(history, run): string | undefined {
  const [bad, second] = run.parts.filter(({ flaw }) => flaw);
  const hasOtherTrouble = run.parts.some((part) => OTHER_TROUBLE.some((field) => part[field]));
  if (!bad || bad.replicas === 0 || second || hasOtherTrouble) return undefined;
  if (!verifies(run) || !isAlone(history, run) || run.flags.rollbackOnFailure) return undefined;
  const isValid = run.events.some(({ type }) => type === 'plan');
  if (!isValid || unfinishedAt(history, run.startedAt, run.name).length > 0) return undefined;
  const hasSlowTask = run.parts.some((part) => isTaskPart(part) && (part.runMs ?? 0) > 4000);
  // A Job's backoffLimit allows more crashes than fit into its time, unless two pods use it up together.
  if (bad.flaw === 'crash-loop' && bad.sidecar && bad.completions) return undefined;
  if (bad.flaw === 'never-ready' || (bad.flaw === 'crash-loop' && bad.kind === 'Job')) return 'timeout';
  if (goesBackToCrashedPods(history, run, bad)) return undefined;
  return limitOf(run) >= 60_000 + strandedMs(history, run) && !hasSlowTask ? 'failure' : undefined;
}

/** An earlier crash counts only once it recurs, and the kubelet's back-off may outlast the limit. */
function goesBackToCrashedPods(history, run, part): boolean {
  const isWritten = run.events.some((it) => it.action === 'configured' && it.resource?.name === part.name);
  const hasRestarted = (pod) => pod.status.containerStatuses?.some(({ restartCount }) => restartCount > 0);
  const kept = podsOf(history, part, run.startedAt).filter((pod) => isCurrent(history, part, pod, run.endedAt));
  return isWritten && kept.some(hasRestarted);
}

/** Nothing has interfered, except that a node may have been lost, and noticed, before the rollout. */
function isAlone(history, run): boolean {
  const isOldLoss = ({ what, object }) =>
    what === 'lose-node' && history.at(keyOf(object), phaseTime(run, 'apply') ?? run.startedAt)?.spec.taints;
  const others = history.actions.filter((action) => action.at <= run.endedAt && !isOldLoss(action));
  return isUndisturbed({ ...history, actions: others }, run) && others.length === 0;
}
