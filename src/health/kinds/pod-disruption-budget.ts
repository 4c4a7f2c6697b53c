import type { KubeObject } from '../../model/object.js';
import { condition, isObserved } from '../fields.js';
import { type Health, ready, UNOBSERVED } from '../health.js';

/** A budget that allows no disruption is doing its job, and one that is yet to be observed already blocks evictions. */
export function budgetHealth(budget: KubeObject): Health {
  if (isObserved(budget)) return ready('in effect');
  const fault = condition(budget, 'DisruptionAllowed', 'False');
  const detail = fault?.reason === 'SyncFailed' ? { message: `its pods cannot be counted: ${fault.message}` } : {};
  return { ...UNOBSERVED, ...detail, optional: true };
}
