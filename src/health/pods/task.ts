// Pods that run to completion, alone or for a Job.
import { digString } from '../../model/json.js';
import type { KubeObject } from '../../model/object.js';
import { condition } from '../../workloads/conditions.js';
import { containersIn, phaseOf } from '../../workloads/pods.js';
import type { HealthContext } from '../context.js';
import { type Cause, failed, type Outcome, ready, type Waiting, waiting } from '../health.js';
import { exitCause } from './causes.js';

/** The cluster stopped the pod. A process that then exits 0 has not finished its work. */
export function disruptionOf(pod: KubeObject): Cause | undefined {
  const reason = digString(pod, 'status', 'reason');
  const message = digString(pod, 'status', 'message') ?? '';
  if (reason === 'DeadlineExceeded') {
    return { reason, message: 'it ran past its activeDeadlineSeconds', hint: 'Raise the deadline if it needs longer.' };
  }
  const target = condition(pod, 'DisruptionTarget', 'True');
  if (reason !== 'Evicted' && target?.reason !== 'TerminationByKubelet') return undefined;
  return { reason: 'Evicted', message: `its node stopped it: ${message || target?.message}`, hint: 'Deploy again.' };
}

/** The outcome that `davit/main-container` gives, once that container has ended for good. */
export function mainContainerOutcome(pod: KubeObject, context: HealthContext): Outcome | undefined {
  const main = containersIn(pod).find(({ name }) => name === context.directives.mainContainer);
  if (!main?.exit) return undefined;
  if (main.exit.code === 0) return ready(`container ${main.name} completed`, { exitCode: 0 });
  const willRestart = digString(pod, 'spec', 'restartPolicy') !== 'Never' && phaseOf(pod) !== 'Failed';
  return willRestart ? undefined : failed(exitCause(main, main.exit, 'ContainerFailed'));
}

/** Some containers have ended and others run on: perhaps a sidecar that never exits. */
export function lingering(pod: KubeObject, context: HealthContext): Waiting | undefined {
  if (context.directives.mainContainer) return undefined;
  const containers = containersIn(pod).filter(({ role }) => role === 'app');
  const isFinal = digString(pod, 'spec', 'restartPolicy') === 'Never';
  const ended = containers.filter(({ exit }) => exit && (isFinal || exit.code === 0));
  const running = containers.filter(({ runningSince }) => runningSince).map(({ name }) => name);
  const first = ended.find(({ exit }) => exit?.code) ?? ended[0];
  if (!first?.exit || running.length === 0) return undefined;

  const cause = exitCause(first, first.exit, 'ContainerFailed');
  const message = `${cause.message}, but ${running.join(' and ')} still ${running.length > 1 ? 'run' : 'runs'}`;
  const hint = `If a sidecar never exits, add the annotation davit/main-container: ${first.name}`;
  const troubles = first.exit.code === 0 ? [] : [{ ...cause, message, hint }];
  return waiting(message, { reason: 'ContainerStillRunning', hint, troubles });
}
