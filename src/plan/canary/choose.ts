// Which Deployments get a twin.
import { dig, digObjects } from '../../model/json.js';
import { describeRef, type KubeObject, type ObjectRef, refKey } from '../../model/object.js';
import { containersOf, dependencyRefsOf, podSpecOf } from '../../workloads/pod-spec.js';
import { desiredReplicas, hasOutdatedPods, isDeployment, isPaused, isService } from '../../workloads/rollout.js';
import type { Deployment, PersistentVolumeClaim } from '../../workloads/types.js';
import type { ResourceChange } from '../change.js';
import { consumersOf, type DryRuns } from '../config/consumers.js';
import { changesTemplate } from '../config/running-pods.js';
import { projectedObject } from '../end-state.js';
import type { Notice } from '../plan.js';
import type { Lookup } from '../snapshot.js';
import { misroutesOf } from './routes.js';

export interface Candidate {
  change: ResourceChange;
  /** As this deploy will store it. */
  after: Deployment;
  /** Why it gets no twin. */
  obstacle?: { level: Notice['level']; cause: string };
}

export function isTwinKind(of: KubeObject | ObjectRef): boolean {
  return isDeployment(of) || isService(of);
}

export function claimsOf(object: KubeObject): ObjectRef[] {
  return dependencyRefsOf(object).filter(({ kind }) => kind === 'PersistentVolumeClaim');
}

/** The Deployments whose pods this deploy replaces, or whose pods read a value that it changes before their rollout. */
export function candidatesIn(
  changes: readonly ResourceChange[],
  dryRuns: DryRuns,
  claims: Record<string, Lookup>,
): Candidate[] {
  const reconfigured = new Set(
    consumersOf(changes, dryRuns).flatMap(({ workload, sources }) =>
      sources.some(({ changed, isLate }) => changed.length > 0 && !isLate) ? workload : [],
    ),
  );
  const services = changes.filter(({ ref }) => isService(ref));
  const declared = new Map(changes.map(({ ref, object }) => [refKey(ref), object]));
  const claimOf = (ref: ObjectRef) => {
    const lookup = claims[refKey(ref)];
    return lookup?.state === 'found' ? lookup.object : declared.get(refKey(ref));
  };

  return changes
    .filter(({ ref }) => isDeployment(ref))
    .flatMap((change): Candidate[] => {
      const dryRun = dryRuns[refKey(change.ref)];
      const after: KubeObject = projectedObject(change, dryRun);
      const { live } = change.write;
      const resumes = live && isPaused(live) && !isPaused(after) && hasOutdatedPods(live);
      const isReplaced = !live || change.action === 'recreate' || change.restart || changesTemplate(change, dryRun);
      if (!isReplaced && !resumes && !reconfigured.has(change)) return [];

      const needless = whyNeedless(change, after);
      if (needless) return [{ change, after, obstacle: { level: 'info', cause: needless } }];
      const lossy = misroutesOf(change, after, services).find(({ losesRequests }) => losesRequests);
      const unreachable =
        lossy && `${describeRef(lossy.service)} gets another targetPort, so it cannot serve both versions`;
      const cause = whyNotTwice(after, claimOf) ?? unreachable;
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
    if (!modes.includes('ReadWriteMany') && modes.join() !== 'ReadOnlyMany')
      return `${describeRef(ref)} allows only one writer`;
  }
  return undefined;
}
