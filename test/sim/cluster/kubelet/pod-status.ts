import { withCondition } from '../controllers/controller.js';
import { timestamp } from '../values.js';

export const exitCodeOf = ({ status }) => status.state.terminated?.exitCode;
export const hasInitialized = (container) =>
  container.role === 'sidecar' ? container.run !== undefined : exitCodeOf(container) === 0;

const NEVER_RAN = {
  terminated: {
    exitCode: 137,
    reason: 'ContainerStatusUnknown',
    message: 'The container could not be located when the pod was terminated',
  },
};

/** What the kubelet reports of its containers. `ending` is set once all of them have stopped for good. */
export function podStatus(before, containers, { ending, withholdsPhase, hasSandbox }) {
  const apps = containers.filter(({ role }) => role === 'app');
  const inits = containers.filter(({ role }) => role !== 'app');
  const isInitialized = inits.every(hasInitialized);
  const succeeded = !ending?.reason && apps.every((app) => exitCodeOf(app) === 0);
  const livePhase = isInitialized && apps.every(({ run }) => run) ? 'Running' : 'Pending';
  const phase = ending ? (succeeded ? 'Succeeded' : 'Failed') : livePhase;
  const isReady = !ending && containers.every(({ status }) => status.ready);
  const whyUnready = { Succeeded: 'PodCompleted', Failed: 'PodFailed' }[phase] ?? 'ContainersNotReady';

  let { conditions } = before;
  const set = (type, holds, reason) => {
    conditions = withCondition(conditions, holds ? { type, status: 'True' } : { type, status: 'False', reason });
  };
  set('PodReadyToStartContainers', hasSandbox);
  set('Initialized', isInitialized, 'ContainersNotInitialized');
  set('Ready', isReady, whyUnready);
  set('ContainersReady', isReady, whyUnready);

  const notBegun = { waiting: { reason: inits.length > 0 ? 'PodInitializing' : 'ContainerCreating' } };
  const statusOf = ({ status, begun, role }) => {
    const state = begun ? status.state : notBegun;
    const isCutShort = ending && state.waiting && (begun || (role === 'app' && isInitialized));
    return { ...status, state: isCutShort ? (status.lastState.terminated ? status.lastState : NEVER_RAN) : state };
  };
  return {
    ...(withholdsPhase ? { phase: before.phase } : { phase, ...ending }),
    conditions,
    startTime: before.startTime ?? timestamp(),
    initContainerStatuses: inits.length > 0 ? inits.map(statusOf) : undefined,
    containerStatuses: apps.map(statusOf),
  };
}
