import { dig, digString } from '../../model/json.js';
import type { KubeObject } from '../../model/object.js';
import { type Health, ready } from '../health.js';

/** Its Jobs belong to the schedule, not to the deploy. */
export function cronJobHealth(cronJob: KubeObject): Health {
  if (dig(cronJob, 'spec', 'suspend') === true) return ready('suspended');
  return ready(`scheduled for ${digString(cronJob, 'spec', 'schedule')}`);
}
