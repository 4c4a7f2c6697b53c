import { groupKind, type ObjectRef } from '../model/object.js';
import type { Change } from './change.js';
import { crdNameOf, isCrd } from './kinds.js';
import { compareOrder } from './placement.js';

export interface Refusal {
  status: number;
  message: string;
}

/**
 * The earliest pending step that may be why the server refused this one's dry run. Such a refusal proves nothing,
 * so the check is left to the real write.
 */
export function blockerOf(step: Change, refusal: Refusal, pending: readonly Change[]): Change | undefined {
  return pending.filter((other) => other !== step && mayCure(other, step, refusal)).sort(compareOrder)[0];
}

function mayCure(other: Change, step: Change, { status, message }: Refusal): boolean {
  if (isCrd(other.object)) return other.ref.name === crdNameOf(step.type);
  const nearby = other.ref.namespace === '' || other.ref.namespace === step.ref.namespace;
  if (!nearby) return false;

  if (!other.write.live && saysMissing(message, other.ref)) return true;

  // Decoding and validation (400, 422) come before admission, and depend on no other object.
  if (status !== 403 && status !== 404) return false;
  switch (groupKind(other.ref)) {
    case 'Namespace':
      return other.ref.name === step.ref.namespace;
    case 'ResourceQuota':
      return /quota/.test(message);
    case 'LimitRange':
      return /quota|usage per|limit to request/.test(message);
    case 'Role.rbac.authorization.k8s.io':
    case 'ClusterRole.rbac.authorization.k8s.io':
      return step.ref.kind.endsWith('RoleBinding');
    default:
      return false;
  }
}

/** As for a ServiceAccount or a PriorityClass, or whatever a policy webhook looked for. */
function saysMissing(message: string, { kind, name }: ObjectRef): boolean {
  const missing = /not found|does not exist|no \w+ with name/i.test(message);
  return missing && message.toLowerCase().includes(kind.toLowerCase()) && message.split(/[\s"'/,]+/).includes(name);
}
