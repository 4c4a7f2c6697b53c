// Which Deployments get a twin.
import { dig, digObjects } from '../../model/json.js';
import { describeRef, groupKind, type KubeObject, type ObjectRef, refKey } from '../../model/object.js';
import { containersOf, dependenciesOf, podSpecOf } from '../../workloads/pod-spec.js';
import { desiredReplicas, isPaused, podCountsOf, selectsPodsOf } from '../../workloads/rollout.js';
import type { Deployment, PersistentVolumeClaim, Service } from '../../workloads/types.js';
import type { ResourceChange } from '../change.js';
import { consumersOf, type DryRuns } from '../config/consumers.js';
import { changesTemplate } from '../config/running-pods.js';
import { projectedObject } from '../end-state.js';
import type { Notice } from '../plan.js';
import type { Lookup } from '../snapshot.js';

export interface Candidate {
  change: ResourceChange;
  /** As this deploy will store it. */
  after: Deployment;
  /** Why it gets no twin. */
  obstacle?: { level: Notice['level']; cause: string };
}

export function isDeployment({ ref }: Pick<ResourceChange, 'ref'>): boolean {
  return groupKind(ref) === 'Deployment.apps';
}

export function isService({ ref }: Pick<ResourceChange, 'ref'>): boolean {
  return groupKind(ref) === 'Service';
}

export function claimsOf(object: KubeObject): ObjectRef[] {
  const { namespace = '' } = object.metadata;
  return dependenciesOf(podSpecOf(object)).flatMap((used) =>
    used.kind === 'PersistentVolumeClaim' ? { ...used, group: '', namespace } : [],
  );
}

/** The Deployments whose pods this deploy replaces, or whose pods read a value that it changes. */
export function candidatesIn(
  changes: readonly ResourceChange[],
  dryRuns: DryRuns,
  claims: Record<string, Lookup>,
): Candidate[] {
  const reconfigured = new Set(
    consumersOf(changes, dryRuns).flatMap(({ workload, sources }) =>
      sources.some(({ changed }) => changed.length > 0) ? workload : [],
    ),
  );
  const services = changes.filter(isService);
  const declared = new Map(changes.map(({ ref, object }) => [refKey(ref), object]));
  const claimOf = (ref: ObjectRef) => {
    const lookup = claims[refKey(ref)];
    return lookup?.state === 'found' ? lookup.object : declared.get(refKey(ref));
  };

  return changes.filter(isDeployment).flatMap((change): Candidate[] => {
    const dryRun = dryRuns[refKey(change.ref)];
    const after: KubeObject = projectedObject(change, dryRun);
    const { live } = change.write;
    const resumes = live && isPaused(live) && !isPaused(after) && podCountsOf(live).updated < podCountsOf(live).all;
    const isReplaced = !live || change.action === 'recreate' || change.restart || changesTemplate(change, dryRun);
    if (!isReplaced && !resumes && !reconfigured.has(change)) return [];

    const needless = whyNeedless(change, after);
    if (needless) return [{ change, after, obstacle: { level: 'info', cause: needless } }];
    const cause = whyNotTwice(after, claimOf) ?? whyUnreachable(change, services);
    return [{ change, after, ...(cause && { obstacle: { level: 'warning', cause } }) }];
  });
}

function whyNeedless({ directives, phase, write: { live } }: ResourceChange, after: Deployment): string | undefined {
  if (!live || live.metadata.deletionTimestamp) return 'it is new';
  if (directives.canary === false) return 'it is annotated davit/canary: "false"';
  if (directives.requiredRollout === 'none') return 'it is annotated davit/required-rollout: none';
  if (phase === 'predeploy' || phase === 'postdeploy') return `it is written in ${phase}`;
  if (desiredReplicas(live) === 0 || desiredReplicas(after) === 0) return 'it is scaled to zero';
  return isPaused(after) ? 'it is paused' : undefined;
}

function whyNotTwice(after: Deployment, claimOf: (ref: ObjectRef) => PersistentVolumeClaim | undefined) {
  if (after.spec?.strategy?.type === 'Recreate')
    return 'its strategy is Recreate, so two versions must not run at once';
  const pod = podSpecOf(after);
  const ports = containersOf(pod).flatMap((container) => digObjects(container, 'ports'));
  if (dig(pod, 'hostNetwork') === true || ports.some(({ hostPort }) => hostPort))
    return 'its pods use a port of their node';
  for (const ref of claimsOf(after)) {
    const modes = claimOf(ref)?.spec?.accessModes;
    if (!modes) return `${describeRef(ref)} could not be read, and may allow only one writer`;
    if (!modes.some((mode) => mode.endsWith('Many'))) return `${describeRef(ref)} allows only one writer`;
  }
  return undefined;
}

/** A Service is written after the canary, so until then it would send requests to a port that the new pods have closed. */
function whyUnreachable({ ref, write }: ResourceChange, services: readonly ResourceChange[]): string | undefined {
  const targetsOf = (service: Service) =>
    new Map(service.spec?.ports?.map(({ port, targetPort = port }) => [port, targetPort]));
  const moved = services.find(({ object, write: { live }, ...service }) => {
    if (!live || !write.live || service.ref.namespace !== ref.namespace || !selectsPodsOf(live, write.live))
      return false;
    const after = targetsOf(object);
    return [...targetsOf(live)].some(([port, was]) => {
      const target = after.get(port);
      return typeof was === 'number' && typeof target === 'number' && target !== was;
    });
  });
  return moved && `${describeRef(moved.ref)} gets another targetPort, which cannot serve both versions`;
}
