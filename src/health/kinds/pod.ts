import { isCertainToSucceed } from '../../workloads/certain-success.js';
import { containersIn } from '../../workloads/pods.js';
import { taskEnding } from '../../workloads/task-ending.js';
import type { Pod } from '../../workloads/types.js';
import type { HealthContext } from '../context.js';
import { type Health, ready, type Trouble, waiting } from '../health.js';
import { podState, stageHint } from '../pods/pod-state.js';
import { endingHealth, mainContainerFor, stillRunning } from '../pods/task.js';

export function podHealth(pod: Pod, context: HealthContext): Health {
  const ending = taskEnding(pod, [], mainContainerFor(pod, context));
  if (ending) return endingHealth(ending);

  const mayFinish = context.task || pod.spec?.restartPolicy !== 'Always';
  const { stage, troubles } = podState(pod, context, mayFinish);
  if (stage === 'ready') return runsOldImage(pod, context) ? waiting('restarting with the new image') : ready('ready');
  if (!mayFinish) return waiting(stage, { troubles, hint: stageHint({ pod, stage, troubles }) });
  const stuck = stillRunning(pod, context);
  const all: Trouble[] = [...troubles, ...(stuck?.troubles ?? [])];
  return { ...waiting(stage), ...stuck, troubles: all, ...(isCertainToSucceed(pod, []) && { isCertain: true }) };
}

// A pod whose image was changed in place stays Ready until the old container has stopped. The status may name an
// image by another of its tags, so the wait ends when that container would have been killed.
function runsOldImage(pod: Pod, context: HealthContext): boolean {
  if (!context.written || pod.metadata.generation === 1) return false;
  const before = (context.object as Pod).status?.containerStatuses ?? [];
  const unchanged = containersIn(pod).some(({ name, image, restarts }) =>
    before.some((old) => old.name === name && old.restartCount === restarts && !`${old.image}`.includes(image)),
  );
  const stopMs = (pod.spec?.terminationGracePeriodSeconds ?? 30) * 1000;
  return unchanged && !context.hasLasted('old image', stopMs + context.settleMs);
}
