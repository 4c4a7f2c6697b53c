import type { KubeObject } from '../../model/object.js';
import { condition, describeCondition } from '../../workloads/conditions.js';
import { type Health, ready, troubled, UNTIL_TIMEOUT, waiting } from '../health.js';

export function apiServiceHealth(apiService: KubeObject): Health {
  const available = condition(apiService, 'Available');
  if (available?.status === 'True') return ready('available');
  if (!available) return waiting('waiting to become available');
  return troubled({
    reason: 'Unavailable',
    message: describeCondition(available),
    hint: 'Check the Service that it refers to, and the pods behind it.',
    // Other reasons are normal while the extension API server starts.
    graceMs: /^Service(NotFound|PortError)$/.test(available.reason) ? undefined : UNTIL_TIMEOUT,
  });
}
