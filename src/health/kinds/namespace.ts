import type { Namespace } from '../../workloads/types.js';
import { type Health, ready, waiting } from '../health.js';

export function namespaceHealth(namespace: Namespace): Health {
  return namespace.status?.phase === 'Active' ? ready('active') : waiting('waiting to become active');
}
