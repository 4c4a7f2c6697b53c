import { jsonEqual } from '../../model/json.js';
import type { ResourceQuota } from '../../workloads/types.js';
import { type Health, ready, UNOBSERVED } from '../health.js';

/** Admission enforces the limits in the status, not those in the spec. */
export function quotaHealth(quota: ResourceQuota): Health {
  return jsonEqual(quota.spec?.hard ?? {}, quota.status?.hard ?? {}) ? ready('in effect') : UNOBSERVED;
}
