// Performs the reducer's effects, and feeds what it observes back in. Every decision is the reducer's.
import type { Needs } from '../health/evaluate.js';
import { KEYS } from '../kube/object-index.js';
import type { Phase } from '../model/events.js';
import { type KubeObject, refOf } from '../model/object.js';
import { type ResourceType, TYPES } from '../model/resource-type.js';
import { keyFor, viewOf } from './cluster-view.js';
import { getTarget } from './read-target.js';
import { isCertain } from './reducer/certainty.js';
import { INITIAL_STATE, step } from './reducer/step.js';
import type { Effect, Input, Request, WaitResult, WaitSpec } from './reducer/types.js';
import type { WaiterContext } from './waiter-context.js';

export interface RunningWait {
  /** Undefined if the wait was stopped first. */
  result: Promise<WaitResult | undefined>;
  /** Resolves if the success of a task that `mayGoAhead` becomes certain before there is a result. */
  certain: Promise<void>;
  /** Whether that success is still certain. If so, the wait goes on to its result without reporting progress. */
  goAhead(): boolean;
  /** Whether the task's success is still certain, and still not recorded. */
  isCertain(): boolean;
  stop(): void;
  /** Runs the rule again, for one that depends on more than the cluster. */
  reassess(): void;
  /** Whether it has emitted a `progress` event. */
  hasReported(): boolean;
}

/** Node fires a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** `onPolled` gets each version of the target that was read by name, because no informer had it. */
export function startWait(
  shared: WaiterContext,
  phase: Phase,
  spec: WaitSpec,
  onPolled?: (object: KubeObject) => void,
): RunningWait {
  const { cluster, signal } = shared;
  const { target } = spec;
  const { get: informer, include, hold } = shared.informers.of(target);
  const releaseInformers = hold();
  let state = INITIAL_STATE;
  let timer: { at: number; handle: NodeJS.Timeout } | undefined;
  let isQueued = false;
  let subscriptions: (() => void)[] = [];
  let resolve: (result: WaitResult | undefined) => void;
  let reject: (error: unknown) => void;
  const result = new Promise<WaitResult | undefined>((...settlers) => {
    [resolve, reject] = settlers;
  });

  let announceCertainty: () => void;
  const certain = new Promise<void>((announce) => {
    announceCertainty = announce;
  });

  function dispatch(input: Input) {
    if (state.mode === 'ended') return;
    try {
      const next = step(spec, state, input, viewOf(shared, spec));
      state = next.state;
      for (const effect of next.effects) perform(effect);
    } catch (error) {
      fail(error);
    }
  }

  function perform(effect: Effect): void {
    switch (effect.type) {
      case 'observe':
        observe(effect.needs);
        break;
      case 'wake':
        wakeAt(effect.at);
        break;
      case 'progress':
        shared.events.emitQuoting(
          { type: 'progress', phase, resource: refOf(target.object), ...effect.progress },
          effect.quotes,
        );
        break;
      case 'certain':
        announceCertainty();
        break;
      case 'finish':
        release();
        resolve(effect.result);
        break;
      default:
        request(effect).then(dispatch, fail);
    }
  }

  async function request(effect: Request): Promise<Input> {
    const refresh = (kinds: ResourceType[], since?: number) =>
      Promise.all(kinds.map((kind) => informer(kind).refresh(since))).then(
        () => true,
        () => false,
      );
    switch (effect.type) {
      case 'get': {
        const object = await getTarget(cluster, target, signal);
        if (typeof object === 'object') onPolled?.(object);
        return { type: 'fetched', object };
      }
      case 'reread':
        return { type: 'fetched', object: await shared.reread(target) };
      case 'list':
        return { type: 'listed', ok: await refresh(effect.kinds, spec.startedAt) };
      case 'confirm':
        return { type: 'confirmed', of: effect.of, ok: await refresh(effect.kinds) };
      case 'read-last-version':
        return { type: 'last-version', object: await cluster.lastVersion(target.type, target.object, { signal }) };
      case 'list-pods':
        await refresh([TYPES.pod]);
        return { type: 'pods-listed' };
    }
  }

  function observe({ queries, containerChecks, nodes, clusterTime }: Needs) {
    queries.forEach(include);
    for (const unsubscribe of subscriptions) unsubscribe();
    subscriptions = [
      // Each version of the target is judged at once, because a Job can complete and be deleted within one packet.
      informer(target.type).subscribe(KEYS.uid(target.object), () => dispatch({ type: 'changed' })),
      ...queries.map((query) => {
        const cache = informer(query.type);
        return cache.subscribe(keyFor(query, cache), queueChange);
      }),
    ];
    for (const check of containerChecks) {
      const unsubscribe = shared.containerChecks.start(check, () => dispatch({ type: 'container-checked' }));
      if (unsubscribe) subscriptions.push(unsubscribe);
      else queueChange();
    }
    for (const name of new Set(nodes)) void shared.nodes.start(name)?.then(queueChange);
    if (clusterTime && !shared.clock.hasAnswered()) void shared.clock.request().then(queueChange);
  }

  /** A burst of pod updates costs one evaluation. */
  function queueChange() {
    if (isQueued || state.mode === 'ended') return;
    isQueued = true;
    setImmediate(() => {
      isQueued = false;
      dispatch({ type: 'changed' });
    });
  }

  function wakeAt(at: number) {
    if (timer?.at === at) return;
    clearTimeout(timer?.handle);
    const fire = () => {
      timer = undefined;
      // A timer can fire a little before its time by performance.now().
      if (performance.now() < at) wakeAt(at);
      else dispatch({ type: 'changed' });
    };
    timer = {
      at,
      handle: setTimeout(fire, Math.min(Math.max(1, Math.ceil(at - performance.now())), LONGEST_TIMER_MS)),
    };
  }

  function release() {
    clearTimeout(timer?.handle);
    for (const unsubscribe of subscriptions) unsubscribe();
    releaseInformers();
  }

  function fail(error: unknown) {
    state = { ...state, mode: 'ended' };
    release();
    reject(error);
  }

  dispatch({ type: 'start' });
  return {
    result,
    certain,
    goAhead() {
      dispatch({ type: 'go-ahead' });
      return state.isAhead === true;
    },
    stop: () => dispatch({ type: 'stop' }),
    isCertain: () => isCertain(state),
    reassess: queueChange,
    hasReported: () => state.lastProgress !== undefined,
  };
}
