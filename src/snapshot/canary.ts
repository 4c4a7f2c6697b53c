// The reads and dry runs of a canary.

import { UNFINISHED_PODS } from '../kube/selection.js';
import { uniqueBy } from '../model/collections.js';
import type { Problem } from '../model/errors.js';
import { describeRef, groupKind, type ObjectRef, refKey, refOf } from '../model/object.js';
import type { Resource } from '../model/resource.js';
import { TYPES } from '../model/resource-type.js';
import { setIdOf } from '../model/scope.js';
import { CANARY_OF } from '../model/stored-keys.js';
import { claimsOf, isTwinKind } from '../plan/canary/choose.js';
import { isTemporaryOf } from '../plan/canary/leftovers.js';
import { twinOf } from '../plan/canary/names.js';
import { temporariesOf } from '../plan/canary/stages.js';
import type { Canary } from '../plan/canary/types.js';
import { planChange } from '../plan/change.js';
import type { PlannedChanges } from '../plan/changes.js';
import type { Kinds } from '../plan/kinds.js';
import type { PlanOptions } from '../plan/options.js';
import type { LiveObject } from '../plan/plan.js';
import { type CanarySnapshot, foundIn } from '../plan/snapshot.js';
import { isDeployment } from '../workloads/rollout.js';
import { type DryRunContext, dryRun } from './dry-run.js';
import type { Reader, Selection } from './reader.js';

const MADE_FROM_THE_SET = [TYPES.deployment, TYPES.service, TYPES.configMap, TYPES.secret];

/**
 * The temporary objects of earlier canaries. They are made from objects of the set, so their lists are often shared
 * with those for pruning.
 */
export async function readLeftovers(
  reader: Reader,
  members: readonly ObjectRef[],
  filtered: readonly ObjectRef[],
  { scope, canaryRequest }: PlanOptions,
): Promise<LiveObject[]> {
  const setId = setIdOf(scope);
  const places = uniqueBy(members, (ref) => `${groupKind(ref)}/${ref.namespace}`).flatMap((ref) =>
    MADE_FROM_THE_SET.flatMap((type) => (groupKind(type) === groupKind(ref) ? { type, namespace: ref.namespace } : [])),
  );
  const find = async (lists: typeof places) => {
    const listings = lists.map(({ type, namespace }) => reader.listMetadata(type, namespace, `${CANARY_OF}=${setId}`));
    // One that is being deleted matters only to a canary that needs its name.
    return foundIn(await Promise.all(listings)).filter(
      ({ object }) =>
        isTemporaryOf(object, setId) && (!object.metadata.deletionTimestamp || (canaryRequest && isTwinKind(object))),
    );
  };
  if (!canaryRequest && (await find(places)).length === 0) return [];
  // The checks are among the filtered objects, and may have a namespace to themselves.
  const namespaces = [...new Set([...places, ...filtered].flatMap(({ namespace }) => namespace || []))];
  const types = [...MADE_FROM_THE_SET, TYPES.job, TYPES.pod];
  return find(namespaces.flatMap((namespace) => types.map((type) => ({ type, namespace }))));
}

export async function readCanary(reader: Reader, { changes }: PlannedChanges): Promise<CanarySnapshot> {
  const deployments = changes.filter(({ ref }) => isDeployment(ref));
  const wanted = [
    ...changes.filter(({ ref }) => isTwinKind(ref)).map(({ type, ref }) => ({ type, ref: twinOf(ref) })),
    ...deployments.flatMap(({ object }) => claimsOf(object)).map((ref) => ({ type: TYPES.pvc, ref })),
  ];
  const namespaces = [...new Set(deployments.map(({ ref }) => ref.namespace))];
  const listIn = async (type: LiveObject['type'], some: readonly string[], selection: Selection = {}) =>
    foundIn(await Promise.all(some.map((it) => reader.select(type, it, selection)))).map(({ object }) => object);
  const [live, quotas] = await Promise.all([reader.lookUp(wanted), listIn(TYPES.resourceQuota, namespaces)]);
  const stoppingPods = await listIn(TYPES.pod, [...new Set(quotas.map((quota) => refOf(quota).namespace))], {
    fieldSelector: UNFINISHED_PODS,
    keep: (pod) => (pod.metadata.deletionTimestamp ? pod : undefined),
  });
  return { live, quotas, stoppingPods };
}

/** What the server would refuse of the first step, so that no migration runs for a canary that cannot start. */
export async function dryRunCanary(
  context: DryRunContext,
  { copies, steps }: Canary,
  planned: PlannedChanges,
  { kinds, checks }: { kinds: Kinds; checks: readonly Resource[] },
): Promise<Problem[]> {
  const declared = new Map([...planned.resources, ...checks].map((resource) => [refKey(resource.ref), resource]));
  const resources = [...copies, ...steps.slice(0, 1).flatMap(temporariesOf)].flatMap(({ type, object, origin }) => {
    const { manifest } = declared.get(refKey(origin)) ?? {};
    return manifest ? { manifest, type, object, ref: refOf(object), directives: { method: 'create' as const } } : [];
  });
  const changes = resources.map((it) => planChange(it, undefined, { setId: '', serverSide: false, pods: [] }));
  const results = await dryRun(context, { ...planned, resources }, kinds, changes);
  return resources.flatMap(({ ref }) => {
    const result = results[refKey(ref)];
    const prefix = `the canary cannot create ${describeRef(ref)} from it: `;
    return result?.state === 'rejected' ? result.problems.map((it) => ({ ...it, message: prefix + it.message })) : [];
  });
}
