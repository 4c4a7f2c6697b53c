import type { ClusterEvent } from '../cluster-events.js';
import { type Trouble, UNTIL_TIMEOUT } from '../health.js';
import { graceFor, type Scene } from '../scene.js';
import { type Container, describeContainer, exitCause, startCause } from './containers.js';

// Only the runtime's wording tells a missing image from a registry that is away. The image's name must not match.
const NOT_FOUND = /code = NotFound|: not found\b|manifest unknown|name unknown|manifest for \S+ not found/;
const PULL_PREAMBLE =
  /^(Back-off pulling image "[^"]*"(: )?|ErrImagePull: |rpc error: code = \w+ desc = |failed to \w+ (and unpack image|reference|image) "[^"]*": )+/;

/** Why the kubelet cannot start this container. What cannot heal has no grace. */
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
    case 'ErrImagePull':
    case 'ImagePullBackOff':
    case 'ImageInspectError':
    case 'RegistryUnavailable':
    case 'SignatureValidationFailed':
      return pullTrouble(image, message);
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

/** The event comes a second or more before the status, and on older kubelets outlasts it. */
export function missingImage({ image }: Container, events: ClusterEvent[], scene: Scene): Trouble[] {
  const last = events.findLast(
    ({ reason, message }) => message.includes(`"${image}"`) && (reason === 'Pulled' || reason === 'Failed'),
  );
  const isMissing = last?.reason === 'Failed' && NOT_FOUND.test(last.message) && scene.isRecent(last.time);
  return isMissing ? [pullTrouble(image, last.message)] : [];
}

function pullTrouble(image: string, message: string): Trouble {
  if (NOT_FOUND.test(message)) {
    const hint = 'Check the name and the tag, and that the image was pushed.';
    return { reason: 'ImageNotFound', message: `image ${image} was not found`, hint, graceMs: 0 };
  }
  const detail = message.replace(PULL_PREAMBLE, '');
  return {
    reason: 'ImagePullFailed',
    message: `image ${image} cannot be pulled${detail && `: ${detail}`}`,
    hint: "Check the image's name, the pod's imagePullSecrets, and that the nodes can reach the registry.",
    // The kubelet's own rate limit, which a large rollout runs into.
    ...(detail.includes('QPS exceeded') && { graceMs: UNTIL_TIMEOUT }),
  };
}

/** A container that the kubelet restarts, and that is down or has yet to prove itself after a crash. */
export function crashTrouble(container: Container, scene: Scene, mayFinish: boolean): Trouble | undefined {
  const exit = container.exit ?? container.previousExit;
  if (!exit || (exit.code === 0 && (mayFinish || container.role === 'init'))) return undefined;
  const cause = exitCause(container, exit, 'CrashLoop');

  const isDown = container.exit || container.waiting?.reason === 'CrashLoopBackOff';
  if (isDown) return { ...cause, graceMs: graceFor(scene, exit.finishedAt) };
  // One crash followed by a slow start is no crash loop: the grace keeps counting, but only another crash can end it.
  const restarted = { ...cause, message: `${cause.message}, and was restarted`, graceMs: UNTIL_TIMEOUT };
  return scene.isRecent(exit.finishedAt) ? restarted : undefined;
}
