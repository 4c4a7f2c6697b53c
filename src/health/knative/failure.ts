// Why a Knative Service's `Ready` is False, where its pods do not say.
import { TYPES } from '../../model/resource-type.js';
import { ORIGIN } from '../../model/stored-keys.js';
import { condition, conditionsOf, describeCondition } from '../../workloads/conditions.js';
import { declaredRevisionName, REVISION_LABEL } from '../../workloads/knative.js';
import { isActive } from '../../workloads/pods.js';
import { desiredReplicas } from '../../workloads/rollout.js';
import type { KnativeService, Pod } from '../../workloads/types.js';
import type { HealthContext } from '../context.js';
import { type Trouble, UNTIL_TIMEOUT } from '../health.js';
import { creationTroubles } from '../pods/creation.js';
import { currentRevision, madeRevision } from './revision.js';

/** Even a failure that looks final may be the last status of a Revision that is about to get its pods. */
const CONFIRM_MS = 2000;
/** Knative resolves an image's tag before it creates any pod. */
const UNRESOLVED_IMAGE = /Unable to fetch image "([^"]+)".*(MANIFEST_UNKNOWN|NAME_UNKNOWN|404 Not Found)/s;
const UNSCHEDULABLE = /\d+\/\d+ nodes are available/;

/** `Ready` may say only that there is no Revision. Another condition then says why. */
function describeFailure(service: KnativeService): string {
  const failures = [condition(service, 'Ready') ?? [], conditionsOf(service)].flat();
  return [...new Set(failures.filter(({ status }) => status === 'False').map(describeCondition))].join('; ');
}

/** Why the Revision is short of pods: they are refused, or Knative has given up on it. */
export function missingPodTroubles(
  service: KnativeService,
  pods: Pod[] | undefined,
  context: HealthContext,
): Trouble[] {
  const revision = currentRevision(service, context);
  if (!revision || !pods) return [];
  const replicaSets = context.withLabels(TYPES.replicaSet, { [REVISION_LABEL]: revision }) ?? [];
  const wanting = replicaSets.filter((replicaSet) => desiredReplicas(replicaSet) > 0);
  const hasNeverWorked = hasFailedRevision(service) && service.status?.latestReadyRevisionName !== revision;
  if (!hasNeverWorked || replicaSets.length === 0 || wanting.length > 0 || pods.some(isActive))
    return wanting.flatMap((replicaSet) => creationTroubles(replicaSet, pods, context));

  const cause = context.remember('pod trouble', undefined) ?? describeFailure(service);
  const message = `Knative has scaled revision ${revision} to zero, and will not start it again: ${cause}`;
  const hint = `Fixing the cause is not enough: a new Revision is needed. ${howToMakeRevision(service)}`;
  return [{ reason: 'RevisionFailed', message, hint, graceMs: CONFIRM_MS, needsChange: true }];
}

/** The failure as the Service's own conditions report it. */
export function reportedTrouble(service: KnativeService, canSeePods: boolean): Trouble {
  const message = describeFailure(service);
  const [, image] = UNRESOLVED_IMAGE.exec(message) ?? [];
  if (image) {
    const hint = 'Check the name and the tag, and that the image was pushed.';
    return { reason: 'ImageNotFound', message: `image ${image} was not found`, hint, graceMs: CONFIRM_MS };
  }
  const hint =
    !hasFailedRevision(service) && condition(service, 'RoutesReady', 'False')
      ? "Check the Revisions that spec.traffic names. The status of the Service's Route may say more."
      : "The latest Revision's status and its pods' logs may say more.";
  const mayGetNode = !canSeePods && UNSCHEDULABLE.test(message);
  return { reason: 'NotReady', message, hint, graceMs: mayGetNode ? UNTIL_TIMEOUT : undefined };
}

/** Whoever repeats a failed deploy expects a new attempt, and Knative makes none. */
export function withRetryHint(trouble: Trouble, service: KnativeService, context: HealthContext): Trouble {
  const isAboutRevision = trouble.pod !== undefined || hasFailedRevision(service);
  if (madeRevision(context) || !isAboutRevision || trouble.reason === 'RevisionFailed') return trouble;
  const retry = `This run made no Revision. If the cause has been fixed, try again with a new Revision. ${howToMakeRevision(service)}`;
  return { ...trouble, hint: [trouble.hint, retry].filter(Boolean).join(' ') };
}

function hasFailedRevision(service: KnativeService): boolean {
  return ['ConfigurationsReady', 'Ready'].some(
    (type) => condition(service, type, 'False')?.reason === 'RevisionFailed',
  );
}

function howToMakeRevision(service: KnativeService): string {
  const isNamed = declaredRevisionName(service) !== undefined;
  if (service.metadata.annotations?.[ORIGIN])
    return isNamed ? 'Pass a new --revision-name.' : 'Any change makes one, such as --annotation retry=$(date +%s).';
  return isNamed
    ? 'Change spec.template.metadata.name.'
    : 'Any change to spec.template makes one, such as a new annotation in its metadata.';
}
