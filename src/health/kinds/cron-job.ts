import type { CronJob } from '../../workloads/types.js';
import { type Health, ready } from '../health.js';

/** Its Jobs belong to the schedule, not to the deploy. */
export function cronJobHealth(cronJob: CronJob): Health {
  if (cronJob.spec?.suspend === true) return ready('suspended');
  return ready(`scheduled for ${cronJob.spec?.schedule}`);
}
