import { condition, conditionsOf, describeCondition, isObserved } from '../../workloads/conditions.js';
import type { KnativeService } from '../../workloads/types.js';
import { type Health, ready, troubled, UNOBSERVED, waiting } from '../health.js';

/** Knative reports False briefly during a healthy rollout. */
const TRANSIENT_FALSE_MS = 2000;

export function knativeServiceHealth(service: KnativeService): Health {
  const state = condition(service, 'Ready');
  if (!isObserved(service) || !state) return UNOBSERVED;
  if (state.status === 'False') {
    // Ready says only that there is no revision. Another condition says why.
    const causes = [state, ...conditionsOf(service).filter(({ status }) => status === 'False')].map(describeCondition);
    const hint = "The latest Revision's status and its pods' logs may say more.";
    return troubled({
      reason: 'NotReady',
      message: [...new Set(causes)].join('; '),
      hint,
      graceMs: TRANSIENT_FALSE_MS,
    });
  }
  if (state.status !== 'True') return waiting(describeCondition(state));
  const revision = service.status?.latestReadyRevisionName;
  const url = service.status?.url;
  return ready(`${revision ? `revision ${revision} is ready` : 'ready'}${url ? ` at ${url}` : ''}`);
}
