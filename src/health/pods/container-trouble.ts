import type { Container } from '../../workloads/pods.js';
import { graceFor, type HealthContext } from '../context.js';
import { type Trouble, UNTIL_TIMEOUT } from '../health.js';
import { describeContainer, exitCause, startCause } from './causes.js';

/** Why the kubelet cannot start this container. A permanent error has no grace. */
export function startTrouble(container: Container): Trouble | undefined {
  const { image, waiting: { reason, message } = { reason: '', message: '' } } = container;
  switch (reason) {
    case 'InvalidImageName':
      return { reason, message: `"${image}" is not a valid image name`, hint: 'Correct the image.', graceMs: 0 };
    case 'ErrImageNeverPull':
      return {
        reason: 'ImageNotPresent',
        message: `image ${image} is not on the node, and imagePullPolicy is Never`,
        hint: 'Load the image onto the node, or change imagePullPolicy.',
      };
    case 'CreateContainerConfigError':
      return {
        reason: 'ContainerConfigError',
        message: `${describeContainer(container)} cannot be configured: ${message}`,
        hint: /secret|configmap/i.test(message)
          ? 'Add what is missing to the manifests, or correct the reference.'
          : "Correct the container's spec.",
      };
    case 'CreateContainerError':
    case 'RunContainerError':
      return startCause(container, message);
    default:
      return undefined;
  }
}

/** The trouble of a restarting container that is down, or that has not settled since its last crash. */
export function crashTrouble(container: Container, context: HealthContext, mayFinish: boolean): Trouble | undefined {
  const exit = container.exit ?? container.previousExit;
  if (!exit || (exit.code === 0 && (mayFinish || container.role === 'init'))) return undefined;
  const cause = exitCause(container, exit, 'CrashLoop');

  const isDown = container.exit || container.waiting?.reason === 'CrashLoopBackOff';
  if (isDown) return { ...cause, graceMs: graceFor(context, exit.finishedAt) };
  // One crash followed by a slow start is not a crash loop. The grace keeps counting, but only another crash fails it.
  const restarted = { ...cause, message: `${cause.message}, and was restarted`, graceMs: UNTIL_TIMEOUT };
  return context.isRecent(exit.finishedAt) ? restarted : undefined;
}
