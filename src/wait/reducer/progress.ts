import { worstTrouble } from '../../health/time/grace.js';
import { quotable, quotesStatus } from '../quoting.js';
import { type Assessment, currentPods } from './assess.js';
import type { ClusterView, Progress, Transition, WaitSpec } from './types.js';

/** Reports a waiting target's state, if it differs from the last report. */
export function reportProgress(spec: WaitSpec, { state, health, live }: Assessment, view: ClusterView): Transition {
  if (!health || state.isAhead) return { state, effects: [] };
  const trouble = worstTrouble(health);
  const { reason, message } = trouble ?? health;
  const progress: Progress = {
    state: trouble ? 'trouble' : 'waiting',
    ...(reason && { reason }),
    message,
    ...(!trouble && health.remainingMs && { remainingMs: Math.round(health.remainingMs) }),
  };
  const lastProgress = `${progress.state} ${message}`;
  if (lastProgress === state.lastProgress) return { state, effects: [] };

  // Other messages hold only counts and names, so a healthy rollout reads no Secret.
  const mayQuote = trouble || quotesStatus(spec.target);
  const quotes = mayQuote ? quotable(spec.target, currentPods(spec, live, view)) : [];
  return { state: { ...state, lastProgress }, effects: [{ type: 'progress', progress, quotes }] };
}
