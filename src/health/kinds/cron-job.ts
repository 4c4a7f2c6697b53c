import type { CronJob } from '../../workloads/types.js';
import { type Health, ready } from '../health.js';

/** A CronJob's Jobs are started by its schedule, so they do not affect the deploy's verdict. */
export function cronJobHealth(cronJob: CronJob): Health {
  if (cronJob.spec?.suspend === true) return ready('suspended');
  return ready(`scheduled for ${cronJob.spec?.schedule}`);
}
