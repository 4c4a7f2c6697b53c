import { isTaskPart, isWorkloadPart, keyOfPart } from '../../story/story.js';
import { CANARY_EXCUSES } from '../canary-excuses.js';
import { holds, lifeOf, writersOf } from '../objects.js';
import { RELEASE_EXCUSES } from '../release-excuses.js';
import {
  actionsDuring,
  delayOf,
  deploysOf,
  isPreview,
  isRefused,
  limitOf,
  overlapping,
  phaseTime,
  setOf,
  stalenessOf,
  succeeded,
  verifies,
} from '../runs.js';
import { attemptsOf, behaviourOf, completionsOf, hasSucceeded, isSuspended, isTask, unfinishedAt } from '../tasks.js';
import { ROLLOUT_MS, strandedMs, WORKLOAD_EXCUSES } from '../workload-excuses.js';
import { belongsTo } from './wrong-delete.js';

/** What a good rollout or task may take besides its own work: scheduling, late statuses and settling. */
const OVERHEAD_MS = 6000;
/** The autoscaler looks every 15 s, and its first look may only correct the count. */
const AUTOSCALER_MS = 32_000;
const STOPS_TASK = ['evict', 'delete-pod', 'node-pressure', 'deadline'];

export function* falseFailure({ history, count }, run) {
  if (isPreview(run) || run.command === 'status' || !run.result) return;
  const said = JSON.stringify([run.result.errors, run.result.resources]);
  if (succeeded(run)) {
    if (run.faults.length + actionsDuring(history, run).length > 0) count('success in spite of faults or people');
    return;
  }
  const excuse = Object.keys(EXCUSES).find((name) => EXCUSES[name](history, run, said));
  if (excuse) return void count(`failure excused: ${excuse}`);
  const causes = [...run.result.errors, ...run.result.resources.filter(({ reason }) => reason)];
  yield `${run.result.status}: ${causes.map(({ reason, message }) => reason ?? message).join('; ')}`;
}

/** A rollback that fails turns a timeout into a failure. */
const timedOut = ({ result }) =>
  result.status === 'timeout' ||
  (result.errors[0]?.message.startsWith('timed out after') &&
    result.errors[1]?.message.startsWith('the rollback failed')) ||
  result.resources.some((it) => it.verdict === 'timed-out');
const versionsOf = (history, run, part) => history.during(keyOfPart(part), run.startedAt, run.endedAt);
const declares = ({ parts }, { kind, metadata }) =>
  parts.some((part) => part.kind === kind && part.name === (metadata.generateName ?? metadata.name));
const blames = ({ result }, { kind, metadata }) =>
  result.resources.some((it) => it.kind === kind && it.name === metadata.name && it.verdict === 'failed');

/** Each is a reason for which a deploy may rightly not succeed. */
const EXCUSES = {
  SIGTERM: (_, run) => run.result.status === 'interrupted',

  // `reviewHolds` judges whether it was.
  'stale plan': (_, run) => isRefused(run),

  'bad release': (_, run) =>
    run.parts.some((part) => part.flaw && part.replicas !== 0 && (isTaskPart(part) || verifies(run))),

  'refused or unanswered request': (_, { faults }) =>
    faults.some(({ what }) => what === 'unreachable' || what === 'refused-write'),

  'short timeout': (history, run) => {
    const earlier = unfinishedAt(history, phaseTime(run, 'validate', 'failed') ?? run.startedAt, run.name);
    const work = [
      ...run.parts.filter(isTaskPart).map(({ runMs = 1000, completions = 1 }) => (runMs + OVERHEAD_MS) * completions),
      ...earlier.map((task) => (behaviourOf(task).runMs + OVERHEAD_MS) * (task.spec.completions ?? 1)),
      history.allAt(run.endedAt).some(isWorkloadPart) ? ROLLOUT_MS + strandedMs(history, run) : 0,
      ...run.parts.map(({ startMs, replicas = 3 }) => (startMs ? (startMs + OVERHEAD_MS) * replicas : 0)),
      run.parts.some(({ kind }) => kind === 'HorizontalPodAutoscaler') ? AUTOSCALER_MS : 0,
    ];
    return timedOut(run) && Math.max(...work) + delayOf(run) > limitOf(run);
  },

  ...WORKLOAD_EXCUSES,
  ...RELEASE_EXCUSES,
  ...CANARY_EXCUSES,

  'lock timeout': (history, run) => {
    const killed = deploysOf(history).filter((it) => it.endedAt <= run.startedAt && (it.signal || it.faults.length));
    const isContended = killed.length + overlapping(history, run).length > 0;
    const hasWaited = run.endedAt - run.startedAt >= (run.flags.lockTimeoutMs ?? 600_000);
    return timedOut(run) && hasWaited && isContended && phaseTime(run, 'validate', 'failed');
  },

  'newer deploy': (history, run, said) =>
    /superseded/i.test(said) &&
    overlapping(history, run).some((it) => it.startedAt + 1000 + delayOf(it) > run.startedAt),

  'lock lost in an outage': (history, run) => delayOf(run) > 10_000 && overlapping(history, run).length > 0,

  'object deleted': (history, run) =>
    actionsDuring(history, run).some(
      ({ what, object }) =>
        declares(run, object) && (what === 'delete' || (STOPS_TASK.includes(what) && isTask(object))),
    ),

  'Helm changed its release': (history, run, said) =>
    said.includes('Helm changed its release') &&
    actionsDuring(history, run).some(({ what }) => what === 'helm-upgrade'),

  'object replaced': (history, run) =>
    actionsDuring(history, run).some(({ what, object }) => what === 'recreate' && blames(run, object)),

  'grace shorter than the kubelet takes to retry': (history, run, said) =>
    said.includes('"ContainerConfigError"') &&
    run.flags.failureGraceMs &&
    history
      .allAt(run.startedAt, 'Pod')
      .flatMap((pod) => lifeOf(history, pod))
      .some(({ object }) => JSON.stringify(object.status).includes('CreateContainerConfigError')),

  'template changed': (history, run, said) =>
    said.includes('"Superseded"') && actionsDuring(history, run).some(({ what }) => what === 'set-env'),

  'custom resource stalled': (history, run) =>
    run.parts.some((part) =>
      versionsOf(history, run, part).some((it) => it && holds(it, 'Stalled') && blames(run, it)),
    ),

  'Deployment paused': (history, run, said) =>
    (said.includes('"Paused"') || timedOut(run)) &&
    history.actions.some(({ what, at }) => what === 'pause' && at <= run.endedAt),

  'Service of a paused Deployment': (_, run, said) =>
    said.includes('"NoMatchingPods"') && run.parts.some(({ name, paused }) => name === 'web' && paused),

  'Job suspended': (history, run) =>
    history.actions.some(
      ({ what, object }) =>
        what === 'suspend' && versionsOf(history, run, { kind: 'Job', name: object.metadata.name }).some(isSuspended),
    ),

  'earlier task stuck': (history, run, said) =>
    said.includes('it cannot go on') &&
    unfinishedAt(history, run.endedAt, run.name).some((task) => {
      const [maker] = writersOf(history, task, run.startedAt);
      const isPartDone = completionsOf(history, task, run.endedAt) > 0;
      return !hasSucceeded(history, task, run.endedAt) && (isPartDone || (maker && setOf(maker) !== setOf(run)));
    }),

  'earlier crash loop running at the timeout': (history, run, said) =>
    said.includes('it is still running') &&
    run.endedAt - run.startedAt >= limitOf(run) &&
    unfinishedAt(history, run.endedAt, run.name).some((task) =>
      attemptsOf(history, task).some(
        ({ startedAt, stoppedAt, exitCode }) =>
          exitCode !== 0 && startedAt <= run.endedAt && stoppedAt >= run.endedAt - stalenessOf(run),
      ),
    ),

  'field conflict': (history, run, said) =>
    said.includes('--force-conflicts') &&
    !run.flags.forceConflicts &&
    history.actions.some(
      ({ what, object, at }) =>
        ['edit', 'scale', 'recreate'].includes(what) && declares(run, object) && at <= run.endedAt,
    ),

  'autoscaler stays': (history, run, said) => {
    const autoscaler = history.at('HorizontalPodAutoscaler/web', run.endedAt);
    const wouldPrune = autoscaler && run.flags.prune !== false && belongsTo(history, run, autoscaler, run.endedAt);
    return said.includes('kube-controller-manager') && !run.flags.forceConflicts && autoscaler && !wouldPrune;
  },

  'mass prune': (history, run, said) => {
    const isOurs = (it) => !isTask(it) && /^(deploy|rollback|neighbour|helm)/.test(lifeOf(history, it)[0].actor);
    const leaving = history.allAt(run.endedAt).filter((it) => isOurs(it) && !declares(run, it));
    return said.includes('--allow-mass-prune') && !run.flags.allowMassPrune && leaving.length >= 5;
  },
};
