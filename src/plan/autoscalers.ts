import { dig, digString } from '../model/json.js';
import { groupKind, type KubeObject } from '../model/object.js';
import type { Resource } from './resources.js';

export function isAutoscaler({ ref }: Resource): boolean {
  return groupKind(ref) === 'HorizontalPodAutoscaler.autoscaling';
}

/** Also of KEDA's ScaledObject, whose target is a Deployment unless it says otherwise. */
export function scales(autoscaler: KubeObject, { ref }: Resource): boolean {
  const target = dig(autoscaler, 'spec', 'scaleTargetRef');
  const named = (digString(target, 'kind') ?? 'Deployment') === ref.kind && digString(target, 'name') === ref.name;
  return named && autoscaler.metadata.namespace === ref.namespace;
}

/** The members that declare `replicas`, and whose only autoscaler was among the pruned. */
export function leftUnscaled<T extends Resource>(members: readonly T[], pruned: readonly KubeObject[]): T[] {
  const former = pruned.filter((object) => dig(object, 'spec', 'scaleTargetRef'));
  return members.filter(
    (member) =>
      typeof dig(member.object, 'spec', 'replicas') === 'number' &&
      former.some((object) => scales(object, member)) &&
      !members.some(({ object }) => scales(object, member)),
  );
}

/** The workload that this autoscaler has to wait for, since it would fail without it. */
export function lateTargetOf(autoscaler: Resource, members: readonly Resource[]): Resource | undefined {
  if (!isAutoscaler(autoscaler) || autoscaler.directives.phase) return undefined;
  return members.find((member) => member.directives.phase === 'postdeploy' && scales(autoscaler.object, member));
}
