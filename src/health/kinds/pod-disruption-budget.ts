import type { KubeObject } from '../../model/object.js';
import { condition, isObserved } from '../../workloads/conditions.js';
import { type Health, ready, UNOBSERVED } from '../health.js';

/** A budget that allows no disruption is healthy. One that its controller has not seen yet already blocks evictions. */
export function disruptionBudgetHealth(budget: KubeObject): Health {
  const fault = condition(budget, 'DisruptionAllowed', 'False');
  const message = fault?.reason === 'SyncFailed' ? `its pods cannot be counted: ${fault.message}` : undefined;
  if (!isObserved(budget)) return { ...UNOBSERVED, ...(message && { message }), optional: true };
  return ready('in effect', { notice: message && `it blocks every eviction, since ${message}` });
}
