// A task's success may be certain before the cluster records it. The wait says so, and goes on to the real outcome.
import type { Assessment } from './assess.js';
import { kindsIn } from './freshness.js';
import type { ClusterView, Transition, WaitSpec } from './types.js';

export function trackCertainty(spec: WaitSpec, { state, health, needs }: Assessment, view: ClusterView): Transition {
  if (!spec.target.mayGoAhead || state.isAhead) return { state, effects: [] };
  if (!health?.isCertain) return { state: { ...state, certainty: undefined }, effects: [] };
  if (state.certainty) return { state, effects: state.certainty === 'verified' ? [{ type: 'certain' }] : [] };

  // A Job and its pods come through separate watches, and either may lag.
  const kinds = [spec.target.type, ...kindsIn(needs)].filter((type) => view.informer(type)?.state === 'live');
  return { state: { ...state, certainty: 'verifying' }, effects: [{ type: 'verify', kinds }] };
}
