import type { HealthContext, WaitTarget } from '../health/context.js';
import { failed, type Health, hasPassed, type Outcome, type Waiting, waiting } from '../health/health.js';
import { lacksProbe } from '../health/pods/rollout.js';
import { kindsReadFor } from '../health/rules.js';
import { advanceGrace, type GraceState, timedOut } from '../health/time/grace.js';
import type { Limit } from '../health/time/limit.js';
import { type KubeObject, refOf } from '../model/object.js';
import { TYPES } from '../model/resource-type.js';
import { createEvaluation, type Evaluation } from './evaluation.js';
import type { InformerFactory } from './informer-factory.js';
import { liveObject } from './live-object.js';

export interface WaitSpec {
  subject: WaitTarget;
  /** When the wait began, by `performance.now()`. */
  began: number;
  limit: Limit;
  /** `live` is undefined once the object is gone. */
  judge(live: KubeObject | undefined, context: HealthContext): Health;
  onWaiting(health: Waiting): void;
}

export interface WaitResult {
  outcome: Outcome;
  live: KubeObject | undefined;
  context: HealthContext;
}

export interface Tracking {
  /** Undefined if it was stopped first. */
  answer: Promise<WaitResult | undefined>;
  stop(): void;
}

/** Why a subject is judged again. `overtime` means that a confirmation never came. */
type Occasion = 'change' | 'time' | 'confirmed' | 'overtime';

const RETRY_MS = 1000;
/** How long past its limit a wait may go to confirm that it has run out. */
const OVERTIME_MS = 2000;
const FORBIDDEN = failed({
  reason: 'Forbidden',
  message: 'this account may neither list nor get it, so it cannot be verified',
  hint: 'Grant get, list and watch on this kind.',
});

/** The answer, if the subject as given proves it with no request at all. */
export function provenAnswer(world: InformerFactory, { subject, began, judge }: WaitSpec): WaitResult | undefined {
  const look = createEvaluation(world, subject, began, new Map());
  const outcome = judge(subject.object, look.context);
  const isProven = hasPassed(outcome) && look.reads.length === 0 && look.lap.seen.size === 0;
  return isProven ? { outcome, live: subject.object, context: look.context } : undefined;
}

/** Judges a subject again whenever something that its rule read changes, or a time that it asked about comes. */
export function track(world: InformerFactory, question: WaitSpec): Tracking {
  const { subject, began, limit } = question;
  const deadline = began + limit.ms;
  let seen = new Map<string, number>();
  let grace: GraceState = { since: {} };
  let subscriptions: (() => void)[] = [];
  let timer: NodeJS.Timeout | undefined;
  let mode: 'watching' | 'queued' | 'confirming' | 'ended' = 'watching';
  let resolve: (answer: WaitResult | undefined) => void;
  let reject: (error: unknown) => void;
  const answer = new Promise<WaitResult | undefined>((...settlers) => {
    [resolve, reject] = settlers;
  });

  // Each version of the object itself is judged at once: a Job can complete and be deleted within one packet.
  const own = liveObject(world, subject, began, () => step('change'));
  const queue = () => {
    if (mode !== 'watching') return;
    mode = 'queued';
    setImmediate(step, 'change');
  };
  const wakeAt = (time: number, cause: Occasion) => {
    clearTimeout(timer);
    timer = setTimeout(step, Math.ceil(time - performance.now()) + 1, cause);
  };

  function stop(result?: WaitResult) {
    mode = 'ended';
    clearTimeout(timer);
    own.close();
    for (const unsubscribe of subscriptions) unsubscribe();
    resolve(result);
  }

  function step(cause: Occasion) {
    if (mode === 'ended' || (mode === 'confirming' && cause === 'change')) return;
    mode = 'watching';
    try {
      const look = createEvaluation(world, subject, began, seen);
      const state = own.read();
      const live = typeof state === 'string' ? undefined : state;
      const outcome = state === 'forbidden' ? FORBIDDEN : assess(live, state === 'unknown', look);
      if (outcome && cause === 'time') confirm(look);
      else if (outcome && hasPassed(outcome) && cause === 'overtime')
        stop({ outcome: unanswered('its state', limit), live, context: look.context });
      else if (outcome) stop({ outcome, live, context: look.context });
    } catch (error) {
      reject(error);
      stop();
    }
  }

  function assess(live: KubeObject | undefined, isUnknown: boolean, look: Evaluation): Outcome | undefined {
    const now = performance.now();
    const health = isUnknown ? undefined : question.judge(live, look.context);
    for (const unsubscribe of subscriptions) unsubscribe();
    subscriptions = [
      ...look.reads.map(({ source, key }) => source.subscribe(key, queue)),
      ...look.pulses.map((pulse) => pulse.subscribe(() => wakeAt(performance.now(), 'time'))),
    ];
    void look.clockSet?.then(queue);

    if (!health || look.lacks) {
      wakeAt(deadline, 'time');
      return now >= deadline ? unanswered(look.lacks ?? 'its state', limit) : undefined;
    }
    seen = look.lap.seen;
    if (health.state !== 'waiting') return health;

    const endured = advanceGrace(grace, health, now, world.options.failureGraceMs);
    grace = endured.grace;
    if (endured.outcome) return endured.outcome;
    if (now >= deadline) return timedOut(health, limit);
    question.onWaiting(health);
    wakeAt(Math.min(deadline, endured.dueAt, look.lap.dueAt()), 'time');
    return undefined;
  }

  // That nothing has changed for a while may only mean that a watch has gone silent, so a verdict that rests on
  // the passing of time is checked against fresh lists.
  function confirm({ reads }: Evaluation) {
    mode = 'confirming';
    wakeAt(deadline + OVERTIME_MS, 'overtime');
    const sources = [own.source, ...reads.map(({ source }) => source)].filter(
      ({ type, state }) => state === 'live' && type !== TYPES.event,
    );
    Promise.all([...new Set(sources)].map((source) => source.refresh())).then(
      () => step('confirmed'),
      () => {
        if (mode !== 'ended' && performance.now() < deadline) wakeAt(performance.now() + RETRY_MS, 'time');
      },
    );
  }

  step('change');
  return { answer, stop: () => stop() };
}

function unanswered(what: string, limit: Limit): Outcome {
  return timedOut(waiting(`the API server has not given ${what}`, { reason: 'NoAnswer' }), limit);
}

/** Starts what a rule is sure to ask for, so that the round trips overlap. */
export function readAhead(world: InformerFactory, { type, object }: WaitTarget): void {
  const kinds = kindsReadFor(type);
  for (const kind of kinds) world.source(kind, refOf(object).namespace);
  const mustSettle = type.kind !== 'Job' && kinds.includes(TYPES.pod) && world.options.settleMs > 0;
  if (mustSettle && lacksProbe(object)) world.clock();
}
