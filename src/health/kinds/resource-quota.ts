import { dig, jsonEqual } from '../../model/json.js';
import type { KubeObject } from '../../model/object.js';
import { type Health, ready, UNOBSERVED } from '../health.js';

/** Admission enforces the limits in the status, not those in the spec. */
export function quotaHealth(quota: KubeObject): Health {
  return jsonEqual(dig(quota, 'spec', 'hard') ?? {}, dig(quota, 'status', 'hard') ?? {})
    ? ready('in effect')
    : UNOBSERVED;
}
