// Whether the quotas have room for the canary. The sums that refuse one err low.
import { milliValueOf } from '../../apply/merge/quantity.js';
import type { Problem } from '../../model/errors.js';
import { dig, digObjects, isJsonObject } from '../../model/json.js';
import { type KubeObject, refKey, refOf } from '../../model/object.js';
import { type ResourceType, TYPES } from '../../model/resource-type.js';
import { isConfig } from '../../workloads/config-values.js';
import { podSpecOf } from '../../workloads/pod-spec.js';
import { desiredReplicas, isWorkload, podsIn } from '../../workloads/rollout.js';
import type { Deployment, ResourceQuota } from '../../workloads/types.js';
import type { ResourceChange } from '../change.js';
import type { CanarySnapshot } from '../snapshot.js';
import type { Canary, CanaryStepStage, Temporary } from './types.js';

export interface Room {
  problems: Problem[];
  /** The expiries that would take a place which a migration or a check needs. */
  crowding: Set<Temporary>;
  /** The rollout may not fit beside the last step. */
  blocksRollout: boolean;
}

/** So many pods of an object's template, and the object itself if it is new. */
interface Demand {
  type: ResourceType;
  object: KubeObject;
  pods: number;
  isNew: boolean;
}

const ONE = 1000;

export function checkRoom(
  { steps, copies, expiries }: Omit<Canary, 'leavesEarly'>,
  changes: readonly ResourceChange[],
  { quotas, stoppingPods }: CanarySnapshot,
): Room {
  const found: Room = { problems: [], crowding: new Set(), blocksRollout: false };
  const stopping = stoppingPods.map((object) => ({ type: TYPES.pod, object, pods: 1, isNew: false }));
  // The release history makes room for a ConfigMap or Secret.
  const predeploy = changes.filter(({ phase, ref }) => phase === 'predeploy' && !isConfig(ref));
  const before = predeploy.map((change) => ({ ...demandOf(change), pods: 0 }));
  const upToRollout = changes.filter(({ phase }) => phase !== 'postdeploy').map(demandOf);

  // A quota with scopes counts only some pods. If it runs out, the twin's own trouble says so.
  for (const quota of quotas.filter((it: ResourceQuota) => !it.spec?.scopes && !it.spec?.scopeSelector)) {
    const resource = refOf(quota);
    const hard = dig(predeploy.find(({ ref }) => refKey(ref) === refKey(resource))?.object ?? quota, 'spec', 'hard');
    for (const [name, limit] of Object.entries(isJsonObject(hard) ? hard : {})) {
      const sum = (demands: readonly Demand[]) =>
        demands.reduce(
          (total, it) => total + (it.object.metadata.namespace === resource.namespace ? usageOf(it, name) : 0),
          0,
        );
      const free = milliValueOf(limit) - milliValueOf(dig(quota, 'status', 'used', name)) + sum(stopping);
      const left = Math.max(0, free - sum(before));
      const needs = steps.map((step) => sum(demandsOf(step)));

      const short = needs.findIndex((need) => need > left);
      if (short >= 0) {
        const amounts = `${format(name, needs[short])} more of ${name}, and ${format(name, left)} is left`;
        const message = `it has no room for the canary: the step ${steps[short]?.size} needs ${amounts}. Raise the quota, choose smaller steps, or deploy without --canary.`;
        found.problems.push({ resource, message });
      }
      for (const expiry of expiries) {
        const need = sum([newObject(expiry)]);
        if (need > 0 && need + Math.max(...needs) > left) found.crowding.add(expiry);
      }
      const lasting = [...copies, ...expiries.filter((expiry) => !found.crowding.has(expiry))];
      const taken = (needs.at(-1) ?? 0) + sum(lasting.map((it) => newObject(it)));
      found.blocksRollout ||= taken > 0 && sum(upToRollout) > 0 && taken + sum(upToRollout) > free;
    }
  }
  return found;
}

function newObject({ type, object }: Temporary, pods = 0): Demand {
  return { type, object, pods, isNew: true };
}

function demandsOf({ twins, services, checks }: CanaryStepStage): Demand[] {
  return [
    ...twins.map((twin) => newObject(twin, desiredReplicas(twin.object))),
    ...services.map((service) => newObject(service)),
    ...checks.map((check) => newObject(check, 1)),
  ];
}

/** What a change needs at the height of the rollout, beyond what exists now. */
function demandOf({ type, object, action, task, write: { live } }: ResourceChange): Demand {
  const before = live && isWorkload(live) ? desiredReplicas(live) : 0;
  const after = dig(object, 'spec', 'replicas') === undefined ? Math.max(1, before) : desiredReplicas(object);
  const { maxSurge = '25%' } = (object as Deployment).spec?.strategy?.rollingUpdate ?? {};
  const surge = live && object.kind === 'Deployment' ? podsIn(maxSurge, after, Math.ceil) : 0;
  const pods = action === 'keep' || task ? 0 : Math.max(0, after - before) + surge;
  return { type, object, pods, isNew: action === 'create' };
}

/** What it takes of a quota's resource, such as `limits.memory` or `count/jobs.batch`, in thousandths. */
function usageOf({ type: { group, plural }, object, pods, isNew }: Demand, name: string): number {
  const spec = podSpecOf(object);
  if (name === 'pods' || name === 'count/pods') return spec ? pods * ONE : 0;
  if ([plural, `count/${plural}`, `count/${plural}.${group}`].includes(name)) return isNew ? ONE : 0;
  const [, side, resource = name] = /^(requests|limits)\.(.+)/.exec(name) ?? [];
  const sidecars = digObjects(spec, 'initContainers').filter(({ restartPolicy }) => restartPolicy === 'Always');
  return [...digObjects(spec, 'containers'), ...sidecars].reduce((sum, { resources }) => {
    const request = side === 'limits' ? undefined : dig(resources, 'requests', resource);
    return sum + pods * milliValueOf(request ?? dig(resources, 'limits', resource));
  }, 0);
}

function format(name: string, milli = 0): string {
  if (/memory|storage|hugepages/.test(name)) return `${Math.round(milli / ONE / 2 ** 20)}Mi`;
  return milli % ONE === 0 ? `${milli / ONE}` : `${milli}m`;
}
