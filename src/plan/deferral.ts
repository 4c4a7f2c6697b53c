import { groupKind, type ObjectRef, refKey } from '../model/object.js';
import type { ResourceChange } from './change.js';
import { crdNameOf, isCrd } from './kinds.js';
import { compareOrder } from './placement.js';

export interface Rejection {
  status: number;
  message: string;
}

/**
 * The earliest pending change that may be why the server rejected this one's dry run. Such a rejection proves nothing,
 * so the real write is the check.
 */
export function blockerOf(
  change: ResourceChange,
  rejection: Rejection,
  pending: readonly ResourceChange[],
): ResourceChange | undefined {
  return pending
    .filter((other) => refKey(other.ref) !== refKey(change.ref) && mayResolve(other, change, rejection))
    .sort(compareOrder)[0];
}

function mayResolve(other: ResourceChange, change: ResourceChange, { status, message }: Rejection): boolean {
  if (isCrd(other.object)) return other.ref.name === crdNameOf(change.type);
  const nearby = other.ref.namespace === '' || other.ref.namespace === change.ref.namespace;
  if (!nearby) return false;

  if (!other.write.live && saysMissing(message, other.ref)) return true;

  // Decoding and validation (400, 422) come before admission, and depend on no other object.
  if (status !== 403 && status !== 404) return false;
  switch (groupKind(other.ref)) {
    case 'Namespace':
      return other.ref.name === change.ref.namespace;
    case 'ResourceQuota':
      return /quota/.test(message);
    case 'LimitRange':
      return /quota|usage per|limit to request/.test(message);
    case 'Role.rbac.authorization.k8s.io':
    case 'ClusterRole.rbac.authorization.k8s.io':
      return change.ref.kind.endsWith('RoleBinding');
    default:
      return false;
  }
}

/** Matches the errors for a missing ServiceAccount, a missing PriorityClass, or whatever a webhook looked for. */
function saysMissing(message: string, { kind, name }: ObjectRef): boolean {
  const missing = /not found|does not exist|no \w+ with name/i.test(message);
  return missing && message.toLowerCase().includes(kind.toLowerCase()) && message.split(/[\s"'/,]+/).includes(name);
}
