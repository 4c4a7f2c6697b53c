import { digObjects, digString } from '../../model/json.js';
import type { KubeObject } from '../../model/object.js';
import { numberAt } from '../../workloads/conditions.js';
import { containersIn, phaseOf } from '../../workloads/pods.js';
import type { HealthContext } from '../context.js';
import { type Cause, failed, type Health, ready, type Trouble, waiting } from '../health.js';
import { exitCause } from '../pods/causes.js';
import { podState } from '../pods/pod-state.js';
import { STAGE_HINTS } from '../pods/rollout.js';
import { disruptionOf, lingering, mainContainerOutcome } from '../pods/task.js';

export function podHealth(pod: KubeObject, context: HealthContext): Health {
  const disruption = disruptionOf(pod);
  if (disruption) return failed(disruption);
  const decided = mainContainerOutcome(pod, context);
  if (decided) return decided;
  if (phaseOf(pod) === 'Succeeded') return ready('completed', { exitCode: 0 });
  if (phaseOf(pod) === 'Failed') return failed(podFailure(pod));

  const mayFinish = context.task || digString(pod, 'spec', 'restartPolicy') !== 'Always';
  const { stage, troubles } = podState(pod, context, mayFinish);
  if (stage === 'ready') return runsOldImage(pod, context) ? waiting('restarting with the new image') : ready('ready');
  if (!mayFinish) return waiting(stage, { troubles, hint: STAGE_HINTS[stage] });
  const stuck = lingering(pod, context);
  const all: Trouble[] = [...troubles, ...(stuck?.troubles ?? [])];
  return { ...waiting(stage), ...stuck, troubles: all };
}

/** Why a pod in phase Failed failed. */
export function podFailure(pod: KubeObject): Cause {
  // A native sidecar is killed when the pod ends, which is no fault.
  const container = containersIn(pod).find(({ role, exit }) => role !== 'sidecar' && exit?.code);
  if (container?.exit) return exitCause(container, container.exit, 'ContainerFailed');
  return { reason: 'PodFailed', message: digString(pod, 'status', 'message') ?? 'the pod failed' };
}

// A pod whose image was changed in place stays Ready until the old container has stopped. The status may name an
// image by another of its tags, so the wait ends when that container would have been killed.
function runsOldImage(pod: KubeObject, context: HealthContext): boolean {
  if (!context.written || pod.metadata.generation === 1) return false;
  const before = digObjects(context.object, 'status', 'containerStatuses');
  const unchanged = containersIn(pod).some(({ name, image, restarts }) =>
    before.some((old) => old.name === name && old.restartCount === restarts && !`${old.image}`.includes(image)),
  );
  const stopMs = (numberAt(pod, 'spec', 'terminationGracePeriodSeconds') ?? 30) * 1000;
  return unchanged && !context.hasLasted('old image', stopMs + context.settleMs);
}
