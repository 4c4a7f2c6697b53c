import { dig, digString } from '../model/json.js';
import { groupKind } from '../model/object.js';
import type { Member } from './declare.js';

export function isAutoscaler({ ref }: Member): boolean {
  return groupKind(ref) === 'HorizontalPodAutoscaler.autoscaling';
}

export function scales(autoscaler: Member, { ref }: Member): boolean {
  const target = dig(autoscaler.object, 'spec', 'scaleTargetRef');
  const named = digString(target, 'kind') === ref.kind && digString(target, 'name') === ref.name;
  return named && autoscaler.ref.namespace === ref.namespace;
}

/** The workload that this autoscaler has to wait for, since it would fail without it. */
export function lateTargetOf(autoscaler: Member, members: readonly Member[]): Member | undefined {
  if (!isAutoscaler(autoscaler) || autoscaler.directives.phase) return undefined;
  return members.find((member) => member.directives.phase === 'postdeploy' && scales(autoscaler, member));
}
