// Runs one pod's containers in order, stops them, and reports on them a little late.
import { saveStatus } from '../controllers/controller.js';
import { createContainer } from './container.js';
import { mountProblem } from './environment.js';
import { exitCodeOf, hasInitialized, podStatus } from './pod-status.js';

const actor = 'controller:kubelet';
/** How long the kubelet takes from seeing that the containers have ended to having stopped the sandbox. */
const TEARDOWN_MS = 1000;
const DEADLINE = {
  reason: 'DeadlineExceeded',
  message: 'Pod was active on the node longer than the specified deadline',
};

export function startPodWorker(cluster, first) {
  const { api, store, scheduler, warn, isCutOff } = cluster;
  const { uid } = first.metadata;
  const { restartPolicy, initContainers = [], terminationGracePeriodSeconds } = first.spec;
  const startedAt = Date.now();
  let object = first;
  let isMounted = false;
  let isReporting = false;
  /** Set when the pod begins to stop, with the `reason` and `message` for its status if there are any. */
  let stopping;
  let isTornDown = false;
  let hasEndedByItself = false;
  let cancelDeadline;
  let cancelMount = scheduler.after(scheduler.lag(300, 1500) + 100, () => mount(500));

  const worker = { object: () => object, changed, restarts };
  const containers = [
    ...initContainers.map((spec) => createContainer(cluster, worker, spec, spec.restartPolicy ? 'sidecar' : 'init')),
    ...first.spec.containers.map((spec) => createContainer(cluster, worker, spec, 'app')),
  ];
  const hasStopped = () => stopping && !containers.some(({ run }) => run?.isRunning);

  function mount(retryMs) {
    const problem = mountProblem(store, object);
    isMounted = !problem;
    if (problem) {
      warn(object, 'FailedMount', problem);
      cancelMount = scheduler.after(retryMs, () => mount(Math.min(retryMs * 2, 122_000)));
    } else changed();
  }

  function restarts(container) {
    if (stopping) return false;
    if (container.role === 'sidecar' || (container.role === 'app' && restartPolicy === 'Always')) return true;
    return restartPolicy !== 'Never' && exitCodeOf(container) !== 0;
  }

  function changed() {
    if (!stopping && isMounted && !isCutOff(object)) advance();
    report();
  }

  function advance() {
    const isOver = (container) => exitCodeOf(container) !== undefined && !restarts(container);
    const blocker = containers.find((container) => container.role !== 'app' && !hasInitialized(container));
    const due = blocker ? [blocker] : containers.filter(({ role }) => role === 'app');
    if (due.every(isOver)) {
      hasEndedByItself = true;
      stop({});
    }
    for (const container of due) if (!container.begun && !stopping) container.start();
  }

  function stop(why, graceSeconds = terminationGracePeriodSeconds) {
    stopping ??= why;
    cancelMount();
    cancelDeadline?.();
    for (const container of containers) container.stop(graceSeconds * 1000);
    report();
  }

  function report(delayMs = scheduler.lag(600, 2000)) {
    if (isReporting) return;
    isReporting = true;
    scheduler.after(delayMs, () => {
      isReporting = false;
      if (!store.byUid(uid) || isCutOff(object)) return;
      const ending = hasStopped() ? stopping : undefined;
      // The exits are reported before the phase. If the kubelet stopped them, that is only a matter of moments.
      const withholdsPhase = Boolean(ending && !isTornDown && (hasEndedByItself || ending.reason));
      const hasSandbox = isMounted && (!ending || (withholdsPhase && hasEndedByItself));
      saveStatus(store, object, podStatus(object.status, containers, { ending, withholdsPhase, hasSandbox }), actor);
      if (withholdsPhase) {
        isTornDown = true;
        report(hasEndedByItself ? TEARDOWN_MS : scheduler.lag(200, 1000));
      } else if (ending && object.metadata.deletionGracePeriodSeconds)
        api.delete(object, actor, { gracePeriodSeconds: 0 });
    });
  }

  function setDeadline() {
    cancelDeadline?.();
    const seconds = object.spec.activeDeadlineSeconds;
    if (seconds) cancelDeadline = scheduler.after(startedAt + seconds * 1000 - Date.now(), () => stop(DEADLINE));
  }

  setDeadline();
  report();
  return {
    containers,
    stop,
    /** Catches up once its node is connected again. */
    resume: changed,
    /** Takes each later version of the pod. One that is removed without a grace period is still stopped. */
    observe(next, isRemoved) {
      const before = object;
      object = next;
      const { deletionTimestamp, deletionGracePeriodSeconds } = next.metadata;
      if (!before.metadata.deletionTimestamp && (deletionTimestamp || isRemoved)) {
        if (!hasStopped()) scheduler.after(scheduler.lag(20, 200), () => stop({}, deletionGracePeriodSeconds || 2));
        else if (!isRemoved) report();
      }
      if (stopping || next.spec === before.spec) return;
      setDeadline();
      const specs = [...(next.spec.initContainers ?? []), ...next.spec.containers];
      scheduler.after(1, () => {
        if (stopping) return;
        for (const [i, { image }] of specs.entries())
          containers[i].setImage(image, terminationGracePeriodSeconds * 1000);
      });
    },
  };
}
