// Whether the quotas have room for the canary. Every sum errs low, so that it refuses no canary that would fit.
// The copies are left to their dry runs, since the release history makes room for them.
import { milliValueOf } from '../../apply/merge/quantity.js';
import { canaryPods } from '../../model/canary.js';
import type { Problem } from '../../model/errors.js';
import { dig, digObjects, isJsonObject } from '../../model/json.js';
import { type KubeObject, refKey, refOf } from '../../model/object.js';
import { podSpecOf } from '../../workloads/pod-spec.js';
import { desiredReplicas, isWorkload, podsIn } from '../../workloads/rollout.js';
import type { Deployment, ResourceQuota } from '../../workloads/types.js';
import type { ResourceChange } from '../change.js';
import type { CanarySnapshot } from '../snapshot.js';
import type { CanaryStepStage, Temporary } from './types.js';

/** So many pods of this object's template. */
type Pods = [object: KubeObject, count: number];

const ONE = 1000;

export function checkRoom(
  steps: readonly CanaryStepStage[],
  changes: readonly ResourceChange[],
  { quotas, stoppingPods }: CanarySnapshot,
): { problems: Problem[]; blocksRollout: boolean } {
  const problems: Problem[] = [];
  let blocksRollout = false;
  const rollout = changes.flatMap(podsAddedBy);

  // A quota with scopes counts only some pods. If it runs out, the twin's own trouble says so.
  for (const quota of quotas.filter((it: ResourceQuota) => !it.spec?.scopes && !it.spec?.scopeSelector)) {
    const resource = refOf(quota);
    const declared = changes.find(({ ref, phase }) => refKey(ref) === refKey(resource) && phase === 'predeploy');
    const hard = dig(declared?.object ?? quota, 'spec', 'hard');
    for (const [name, limit] of Object.entries(isJsonObject(hard) ? hard : {})) {
      const isHere = ({ metadata }: KubeObject) => metadata.namespace === resource.namespace;
      const usedBy = (pods: readonly Pods[]) =>
        pods.reduce((sum, [object, count]) => sum + (isHere(object) ? count * podUsage(object, name) : 0), 0);
      const needOf = (step: CanaryStepStage) => {
        const objects = [...step.twins, ...step.services, ...step.checks];
        return usedBy(podsOf(step)) + ONE * objects.filter((it) => isHere(it.object) && isCountedAs(it, name)).length;
      };
      const used = milliValueOf(dig(quota, 'status', 'used', name)) - usedBy(stoppingPods.map((pod) => [pod, 1]));
      const room = Math.max(0, milliValueOf(limit) - used);

      const short = steps.find((step) => needOf(step) > room);
      if (short) {
        const amounts = `${format(name, needOf(short))} more of ${name}, and ${format(name, room)} is left`;
        const message = `it has no room for the canary: the step ${short.size} needs ${amounts}. Raise the quota, choose smaller steps, or deploy without --canary.`;
        problems.push({ resource, message });
      }
      const last = steps.at(-1);
      blocksRollout ||= last !== undefined && needOf(last) > 0 && needOf(last) + usedBy(rollout) > room;
    }
  }
  return { problems, blocksRollout };
}

function podsOf({ size, twins, checks }: CanaryStepStage): Pods[] {
  return [
    ...twins.map(({ object, running }): Pods => [object, canaryPods(size, running.replicas)]),
    ...checks.map(({ object }): Pods => [object, 1]),
  ];
}

/** What the rollout of a change needs beyond the pods that run now. */
function podsAddedBy({ object, action, phase, write: { live } }: ResourceChange): Pods[] {
  if (action === 'keep' || phase === 'postdeploy' || (phase === 'predeploy' && !isWorkload(object))) return [];
  const before = live && isWorkload(live) ? desiredReplicas(live) : 0;
  const after = dig(object, 'spec', 'replicas') === undefined ? Math.max(1, before) : desiredReplicas(object);
  const { maxSurge = '25%' } = (object as Deployment).spec?.strategy?.rollingUpdate ?? {};
  const surge = live && object.kind === 'Deployment' ? podsIn(maxSurge, after, Math.ceil) : 0;
  return [[object, Math.max(0, after - before) + surge]];
}

/** What one pod takes of a quota's resource, such as `limits.memory`, in thousandths. */
function podUsage(object: KubeObject, name: string): number {
  const spec = podSpecOf(object);
  if (name === 'pods' || name === 'count/pods') return spec ? ONE : 0;
  const [, side, resource = name] = /^(requests|limits)\.(.+)/.exec(name) ?? [];
  const sidecars = digObjects(spec, 'initContainers').filter(({ restartPolicy }) => restartPolicy === 'Always');
  return [...digObjects(spec, 'containers'), ...sidecars].reduce((sum, { resources }) => {
    const request = side === 'limits' ? undefined : dig(resources, 'requests', resource);
    return sum + milliValueOf(request ?? dig(resources, 'limits', resource));
  }, 0);
}

function isCountedAs({ type: { group, plural } }: Temporary, name: string): boolean {
  return plural !== 'pods' && [plural, `count/${plural}`, `count/${plural}.${group}`].includes(name);
}

function format(name: string, milli: number): string {
  if (/memory|storage|hugepages/.test(name)) return `${Math.round(milli / ONE / 2 ** 20)}Mi`;
  return milli % ONE === 0 ? `${milli / ONE}` : `${milli}m`;
}
