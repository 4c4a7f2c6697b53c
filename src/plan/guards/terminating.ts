import { groupKind, type KubeObject } from '../../model/object.js';
import { conditionsOf } from '../../workloads/conditions.js';
import { namespaceNameOf } from '../graph/aliases.js';
import type { Skip } from '../plan.js';

/** Describes an object that has been deleted and is not gone. */
export function stillTerminating(object: KubeObject): Skip {
  return { guard: 'Terminating', message: ['it is still terminating', ...causeOf(object)].join(': ') };
}

function causeOf(object: KubeObject): string[] {
  const all = object.metadata.finalizers ?? [];
  const finalizers = all.filter((name) => name !== 'foregroundDeletion');
  if (namespaceNameOf(object)) {
    const remaining = conditionsOf(object).filter(({ status }) => status === 'True');
    if (remaining.length > 0) return [remaining.map(({ message }) => message).join('. ')];
  }
  if (finalizers.includes('kubernetes.io/pvc-protection'))
    return ['the finalizer kubernetes.io/pvc-protection holds it until no pod uses it'];
  if (finalizers.length === 1) return [`its finalizer ${finalizers[0]} has not been removed`];
  if (finalizers.length > 1) return [`its finalizers ${finalizers.join(' and ')} have not been removed`];
  if (all.length > 0) return ['what it owns, such as its pods, is not gone yet'];
  return groupKind(object) === 'Pod' ? ['its containers have not stopped yet'] : [];
}
