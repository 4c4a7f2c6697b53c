import { sum, timestamp } from '../values.js';
import {
  conditionOf,
  control,
  controllerOf,
  createQueue,
  dependentsOf,
  hasEnded,
  isActive,
  isLeaving,
  isReady,
  NOW,
  podFrom,
  removeFinalizer,
  saveStatus,
  withCondition,
} from './controller.js';

const actor = 'controller:job';
/** Keeps a pod until the Job has counted it. */
const TRACKING = 'batch.kubernetes.io/job-tracking';
/** The controller collects the changes of a Job's pods for this long. Only their end is held back here. */
const BATCH_MS = 1000;
const OUTCOMES = { SuccessCriteriaMet: 'Complete', FailureTarget: 'Failed' };

const isTracked = (pod) => pod.metadata.finalizers?.includes(TRACKING);
const restartsOf = ({ status }) =>
  sum([...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])], (it) => it.restartCount);

export function runJobController(cluster) {
  const { api, store, scheduler } = cluster;
  const backoffs = new Map();
  const podsOf = (job) => dependentsOf(store, job, 'Pod').filter(controllerOf);
  const release = (pod) => (isTracked(pod) ? removeFinalizer(api, pod, TRACKING, actor) : pod);

  const enqueue = control(cluster, 'Job', undefined, (job) => {
    const finished = conditionOf(job.status, 'Complete') ?? conditionOf(job.status, 'Failed');
    return finished ? expire(job, finished) : sync(job);
  });
  store.subscribe('Pod', ({ object: pod }) => {
    const owner = controllerOf(pod);
    if (owner?.kind !== 'Job') return;
    if (hasEnded(pod) && isTracked(pod)) scheduler.after(BATCH_MS, () => enqueue(owner.uid));
    else enqueue(owner.uid);
  });
  const releaseOrphan = createQueue(cluster, (pod) => void release(pod));
  store.subscribe('Job', ({ type, object }) => {
    if (type === 'deleted') for (const pod of podsOf(object)) releaseOrphan(pod.metadata.uid);
  });

  function expire(job, { lastTransitionTime }) {
    if (job.spec.ttlSecondsAfterFinished === undefined || job.metadata.deletionTimestamp) return undefined;
    const expiry = Date.parse(lastTransitionTime) + job.spec.ttlSecondsAfterFinished * 1000;
    if (Date.now() < expiry) return expiry;
    api.delete(job, 'controller:ttl', { propagation: 'Foreground' });
    return undefined;
  }

  function countEnded(job, status) {
    const { uid } = job.metadata;
    for (const pod of podsOf(job).filter(isTracked)) {
      if (job.spec.podReplacementPolicy === 'Failed' ? !hasEnded(pod) : isActive(pod)) continue;
      const outcome = pod.status.phase === 'Succeeded' ? 'succeeded' : 'failed';
      status[outcome] = (status[outcome] ?? 0) + 1;
      const failures = outcome === 'failed' ? (backoffs.get(uid)?.failures ?? 0) + 1 : 0;
      backoffs.set(uid, { failures, until: failures && Date.now() + Math.min(5000 * 2 ** failures, 600_000) });
      release(pod);
    }
  }

  /** Starts or stops pods. Returns the time at which a back-off ends, if one holds it up. */
  function manage(job, status, active) {
    const { completions, parallelism, suspend, podReplacementPolicy } = job.spec;
    const succeeded = status.succeeded ?? 0;
    const left = completions === undefined ? (succeeded > 0 ? active.length : parallelism) : completions - succeeded;
    const wanted = suspend ? 0 : Math.min(parallelism, left);
    // Released first, so that they do not count as failures.
    for (const pod of active.slice(wanted)) api.delete(release(pod), actor);
    const unended = podsOf(job).filter((pod) => !hasEnded(pod));
    const missing = wanted - (podReplacementPolicy === 'Failed' ? unended : active).length;
    const until = backoffs.get(job.metadata.uid)?.until;
    if (missing > 0 && until > Date.now()) return until;
    for (let i = 0; i < missing; i++) api.insert(podFrom(job, [TRACKING]), { actor });
    return undefined;
  }

  function sync(job) {
    const { suspend, activeDeadlineSeconds } = job.spec;
    const status = { ...job.status };
    const set = (condition) => {
      status.conditions = withCondition(status.conditions, { status: 'True', ...condition });
    };
    countEnded(job, status);
    const active = podsOf(job).filter(isActive);
    const wasSuspended = conditionOf(status, 'Suspended')?.status === 'True';
    if (!suspend && (wasSuspended || !status.startTime)) status.startTime = timestamp();
    const deadline = suspend ? Number.NaN : Date.parse(status.startTime) + activeDeadlineSeconds * 1000;
    const verdict = status.conditions?.find(({ type }) => OUTCOMES[type]) ?? judge(job, status, active, deadline);

    let backoffEnd;
    if (verdict) {
      set(verdict);
      for (const pod of active) api.delete(pod, actor);
      countEnded(job, status);
    } else if (!isLeaving(store, job)) {
      backoffEnd = manage(job, status, active);
      if (suspend) set({ type: 'Suspended', reason: 'JobSuspended', message: 'Job suspended' });
      else if (wasSuspended) set({ type: 'Suspended', status: 'False', reason: 'JobResumed', message: 'Job resumed' });
    }

    const unended = podsOf(job).filter((pod) => !hasEnded(pod));
    const running = unended.filter(isActive);
    status.active = running.length || undefined;
    status.ready = running.filter(isReady).length;
    status.terminating = unended.length - running.length;
    saveStatus(store, job, status, actor);
    if (!verdict) return Math.min(deadline || Number.POSITIVE_INFINITY, backoffEnd ?? Number.POSITIVE_INFINITY);
    if (unended.length > 0) return undefined;
    // The final condition is a write of its own, and waits until every pod has ended.
    set({ ...verdict, type: OUTCOMES[verdict.type] });
    if (verdict.type === 'SuccessCriteriaMet') status.completionTime = timestamp();
    saveStatus(store, job, status, actor);
    return job.spec.ttlSecondsAfterFinished === undefined ? undefined : NOW;
  }
}

function judge({ spec }, { succeeded = 0, failed = 0 }, active, deadline) {
  const restarts = spec.template.spec.restartPolicy === 'OnFailure' ? sum(active, restartsOf) : 0;
  if (failed > spec.backoffLimit || restarts >= Math.max(1, spec.backoffLimit)) {
    return {
      type: 'FailureTarget',
      reason: 'BackoffLimitExceeded',
      message: 'Job has reached the specified backoff limit',
    };
  }
  if (Date.now() >= deadline) {
    return {
      type: 'FailureTarget',
      reason: 'DeadlineExceeded',
      message: 'Job was active longer than specified deadline',
    };
  }
  if (spec.successPolicy?.rules.some(({ succeededCount }) => succeeded >= succeededCount))
    return { type: 'SuccessCriteriaMet', reason: 'SuccessPolicy', message: 'Matched rules at index 0' };
  if (succeeded < (spec.completions ?? 1) || active.length > 0) return undefined;
  return {
    type: 'SuccessCriteriaMet',
    reason: 'CompletionsReached',
    message: 'Reached expected number of succeeded pods',
  };
}
