// A task's success may be certain before the cluster records it. The wait says so, and goes on to the real outcome.
import type { Assessment } from './assess.js';
import { liveKindsOf } from './freshness.js';
import { type ClusterView, deadlineOf, type Transition, type WaitSpec, type WaitState } from './types.js';

/** Recording a success usually takes two seconds. */
const CONFIRMATION_MS = 10_000;

export function trackCertainty(spec: WaitSpec, { state, health, needs }: Assessment, view: ClusterView): Transition {
  if (!spec.target.mayGoAhead) return { state, effects: [] };
  if (!health?.isCertain) return { state: { ...state, certainty: undefined }, effects: [] };
  if (state.isAhead) return { state, effects: [] };
  if (!hasTimeToConfirm(spec, view)) return { state: { ...state, certainty: undefined }, effects: [] };
  if (state.certainty) return { state, effects: state.certainty === 'confirmed' ? [{ type: 'certain' }] : [] };

  // A Job and its pods come through separate watches, and either may lag.
  const kinds = liveKindsOf(spec, needs, view);
  return { state: { ...state, certainty: 'confirming' }, effects: [{ type: 'confirm', of: 'certainty', kinds }] };
}

export function isCertain({ mode, certainty }: WaitState): boolean {
  return mode === 'watching' && certainty === 'confirmed';
}

/**
 * Until the success is recorded, the task's time limit runs on, and its pod keeps its share of a quota and of its node.
 * The new pods that need that room must outlast it.
 */
function hasTimeToConfirm(spec: WaitSpec, view: ClusterView): boolean {
  return Math.min(deadlineOf(spec) - view.now, spec.settings.failureGraceMs) >= CONFIRMATION_MS;
}
