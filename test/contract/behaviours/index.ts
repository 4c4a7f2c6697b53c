import { controllers } from './controllers.js';
import { deletion } from './deletion.js';
import { deployments } from './deployments.js';
import { expiry } from './expiry.js';
import { jobs } from './jobs.js';
import { patches } from './patches.js';
import { pods } from './pods.js';
import { reads } from './reads.js';
import { serverSideApply } from './server-side-apply.js';
import { services } from './services.js';
import { writes } from './writes.js';

/** What the real cluster and the in-memory one must both do, by subject. The slowest come first. */
export const BEHAVIOURS = {
  'the kubelet': pods,
  'the Job controller': jobs,
  'the Deployment controller': deployments,
  'other controllers': controllers,
  'a Job as an expiry': expiry,
  services,
  deletion,
  reads,
  writes,
  patches,
  'server-side apply': serverSideApply,
};
