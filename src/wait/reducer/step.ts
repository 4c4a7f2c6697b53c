// One wait as a pure reducer. The driver performs its effects, and feeds the answers back as inputs.
import { type Needs, NO_MEMORY } from '../../health/evaluate.js';
import { hasPassed } from '../../health/health.js';
import { type Assessment, assess, expectedNeeds, noAnswer, provenBy } from './assess.js';
import { isCertain, trackCertainty } from './certainty.js';
import { finish, resumeFinishing } from './finish.js';
import { catchUp, isTargetFresh, liveKindsOf } from './freshness.js';
import { reportProgress } from './progress.js';
import {
  type ClusterView,
  deadlineOf,
  type Input,
  NEVER,
  RETRY_MS,
  type Transition,
  type WaitSpec,
  type WaitState,
} from './types.js';

/** How long past its limit a wait may take to confirm its outcome. */
const OVERTIME_MS = 2000;

export const INITIAL_STATE: WaitState = { mode: 'watching', memory: NO_MEMORY, grace: { since: {} }, dueAt: NEVER };

export function step(spec: WaitSpec, state: WaitState, input: Input, view: ClusterView): Transition {
  if (state.mode === 'ended') return { state, effects: [] };
  if (state.mode === 'finishing') return resumeFinishing(spec, state, input, view);
  const retryAt = view.now + RETRY_MS;

  switch (input.type) {
    case 'start':
      return start(spec, state, view);
    case 'stop':
      return { state: { ...state, mode: 'ended' }, effects: [{ type: 'finish', result: undefined }] };
    case 'fetched': {
      const next = { ...state, fetched: input.object ?? state.fetched };
      return state.mode === 'rereading'
        ? afterReread(spec, next, view)
        : advance(spec, { ...next, nextGetAt: retryAt }, view);
    }
    case 'listed':
      return advance(spec, { ...state, nextListAt: input.ok ? undefined : retryAt }, view);
    case 'go-ahead':
      return { state: { ...state, isAhead: isCertain(state) }, effects: [] };
    case 'container-checked':
      // The node vouches for one container. That the pod is still there is confirmed like any outcome that took time.
      if (state.mode !== 'watching') return { state, effects: [] };
      return { state: { ...state, dueAt: view.now }, effects: [{ type: 'wake', at: view.now }] };
    case 'confirmed':
      if (input.of === 'certainty') {
        const certainty = state.certainty && (input.ok ? 'confirmed' : 'unconfirmable');
        return advance(spec, { ...state, certainty }, view);
      }
      if (input.ok) return judge(spec, state, view, 'confirmed');
      if (view.now >= deadlineOf(spec)) return { state, effects: [] };
      return { state: { ...state, nextConfirmAt: retryAt }, effects: [{ type: 'wake', at: retryAt }] };
    default:
      return advance(spec, state, view);
  }
}

function start(spec: WaitSpec, state: WaitState, view: ClusterView): Transition {
  const { object, task } = spec.target;
  // A task is always watched, for the sake of its log.
  const outcome = spec.isVerdict && !task ? provenBy(object, spec, view) : undefined;
  if (!outcome) return startWatching(spec, state, view);
  if (isTargetFresh(spec)) return finish(spec, state, { outcome, live: object }, view);
  return {
    state: { ...state, mode: 'rereading' },
    effects: [{ type: 'reread' }, { type: 'wake', at: deadlineOf(spec) }],
  };
}

function afterReread(spec: WaitSpec, state: WaitState, view: ClusterView): Transition {
  const live = typeof state.fetched === 'object' ? state.fetched : undefined;
  const outcome = live && provenBy(live, spec, view);
  return outcome ? finish(spec, state, { outcome, live }, view) : startWatching(spec, state, view);
}

function startWatching(spec: WaitSpec, before: WaitState, view: ClusterView): Transition {
  const { state, effects } = judge(spec, before, view, 'change');
  return {
    state,
    effects: state.mode === 'ended' ? effects : [{ type: 'observe', needs: expectedNeeds(spec) }, ...effects],
  };
}

function advance(spec: WaitSpec, state: WaitState, view: ClusterView): Transition {
  if (state.mode === 'rereading')
    return view.now >= deadlineOf(spec) ? judge(spec, state, view, 'overtime') : { state, effects: [] };
  if (state.mode !== 'confirming') return judge(spec, state, view, view.now >= state.dueAt ? 'due' : 'change');
  if (view.now >= deadlineOf(spec) + OVERTIME_MS) return judge(spec, state, view, 'overtime');
  return view.now >= (state.nextConfirmAt ?? NEVER) ? judge(spec, state, view, 'due') : { state, effects: [] };
}

/** `due`: a time that the rule or the limit named has come. `overtime`: the confirming lists never arrived. */
type Occasion = 'change' | 'due' | 'confirmed' | 'overtime';

function judge(spec: WaitSpec, before: WaitState, view: ClusterView, occasion: Occasion): Transition {
  const assessment = assess(spec, { ...before, mode: 'watching', nextConfirmAt: undefined }, view);
  const { state, live, needs, outcome } = assessment;
  if (!outcome) return keepWaiting(spec, assessment, view);
  if (occasion === 'due') return confirm(spec, state, needs, view);
  const isUnproven = occasion === 'overtime' && hasPassed(outcome);
  return finish(spec, state, { outcome: isUnproven ? noAnswer(spec, 'its state') : outcome, live }, view);
}

function keepWaiting(spec: WaitSpec, assessment: Assessment, view: ClusterView): Transition {
  const { needs } = assessment;
  const reported = reportProgress(spec, assessment, view);
  const tracked = trackCertainty(spec, { ...assessment, state: reported.state }, view);
  const { state, effects, wakeAt } = catchUp(spec, tracked.state, needs, view);
  return {
    state,
    effects: [
      { type: 'observe', needs },
      ...reported.effects,
      ...tracked.effects,
      ...effects,
      { type: 'wake', at: Math.min(state.dueAt, wakeAt) },
    ],
  };
}

/**
 * A long silence may only mean that a watch has died, so an outcome that rests on time is checked against fresh lists.
 */
function confirm(spec: WaitSpec, state: WaitState, needs: Needs, view: ClusterView): Transition {
  const kinds = liveKindsOf(spec, needs, view);
  return {
    state: { ...state, mode: 'confirming' },
    effects: [
      { type: 'confirm', of: 'outcome', kinds },
      { type: 'wake', at: deadlineOf(spec) + OVERTIME_MS },
    ],
  };
}
