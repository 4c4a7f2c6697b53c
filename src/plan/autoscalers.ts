import { touches } from '../apply/merge/field-set.js';
import { managedFieldsOf } from '../apply/merge/managers.js';
import { dig, digString } from '../model/json.js';
import { groupKind, type KubeObject, type ObjectRef } from '../model/object.js';
import type { Resource } from '../model/resource.js';

export const HORIZONTAL_POD_AUTOSCALER = { group: 'autoscaling', kind: 'HorizontalPodAutoscaler' };

/** The field managers of the HorizontalPodAutoscaler controller and of KEDA. */
const AUTOSCALER_MANAGER = /^(kube-controller-manager|keda(-operator)?)$/;

export function isAutoscaler({ ref }: { ref: Pick<ObjectRef, 'group' | 'kind'> }): boolean {
  return groupKind(ref) === groupKind(HORIZONTAL_POD_AUTOSCALER);
}

/** Whether objects of this kind may have a `scaleTargetRef`, as a HorizontalPodAutoscaler or KEDA's ScaledObject has. */
export function mayAutoscale({ kind }: Pick<ObjectRef, 'kind'>): boolean {
  return /scale/i.test(kind);
}

export function scaledNameOf(autoscaler: KubeObject): string | undefined {
  return digString(autoscaler, 'spec', 'scaleTargetRef', 'name');
}

/** Also works for KEDA's ScaledObject, whose target is a Deployment by default. */
export function scales(autoscaler: KubeObject, { ref }: Pick<Resource, 'ref'>): boolean {
  const target = dig(autoscaler, 'spec', 'scaleTargetRef');
  const named = (digString(target, 'kind') ?? 'Deployment') === ref.kind && scaledNameOf(autoscaler) === ref.name;
  return named && autoscaler.metadata.namespace === ref.namespace;
}

export function declaresReplicas(object: KubeObject): boolean {
  return typeof dig(object, 'spec', 'replicas') === 'number';
}

/** Whether an autoscaler manages this object's `spec.replicas`. That outlasts the autoscaler itself. */
export function wasAutoscaled(live: KubeObject): boolean {
  return managedFieldsOf(live).some(
    ({ manager = '', subresource, fieldsV1 }) =>
      subresource === 'scale' && AUTOSCALER_MANAGER.test(manager) && touches(fieldsV1, ['spec', 'replicas']),
  );
}
