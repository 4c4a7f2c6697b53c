import { digString } from '../../model/json.js';
import type { KubeObject } from '../../model/object.js';
import { type Health, ready, waiting } from '../health.js';

export function namespaceHealth(namespace: KubeObject): Health {
  return digString(namespace, 'status', 'phase') === 'Active' ? ready('active') : waiting('waiting to become active');
}
