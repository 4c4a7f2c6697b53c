// Runs one command on several targets.

import { Halted } from '../../engine/run.js';
import type { Turn } from '../../engine/turn.js';
import { DavitError } from '../../model/errors.js';
import type { DavitEvent, ResultEvent } from '../../model/events.js';
import type { TargetsEvent, TargetsResult, TurnEvent } from '../../model/targets.js';
import { samePlace, type Target } from './choose.js';
import { combineResults, type Outcome } from './result.js';

export interface WaveOptions<Options> {
  /** Whether the command writes. If not, all targets run side by side, whatever becomes of the others. */
  writes: boolean;
  start(target: Target<Options>, hooks: { onEvent(event: DavitEvent): void; turn?: Turn }): Promise<ResultEvent>;
  onEvent(event: TargetsEvent): void;
  /** The one that the runs are given. */
  signal?: AbortSignal;
}

interface TargetRun {
  /** Whether it has come through validation. */
  validated: Promise<boolean>;
  /** Settles with true once it is known to have the release, and else when it has been validated. */
  hasRelease: Promise<boolean>;
  proceed(goesAhead: boolean): void;
  ended: Promise<Outcome>;
}

/** All targets start at once. Those of a command that writes stop after validation, and go on wave by wave. */
export async function runWaves<Options>(
  waves: readonly (readonly Target<Options>[])[],
  options: WaveOptions<Options>,
): Promise<TargetsResult> {
  const { signal, onEvent } = options;
  const startedAt = performance.now();
  const takesTurns = options.writes && waves.flat().length > 1;
  const someLackRelease = deferred<boolean>();
  const shared = takesTurns ? { someLackRelease: someLackRelease.promise, queued: new Map() } : undefined;
  const runs = waves.map((wave) => wave.map((target) => startTarget(target, options, shared)));
  const all = runs.flat();
  const lacks = all.map(async ({ hasRelease }) => (await hasRelease) || someLackRelease.resolve(true));
  void Promise.all(lacks).then(() => someLackRelease.resolve(false));

  let isWell = (await Promise.all(all.map(({ validated }) => validated))).every(Boolean);
  for (const wave of runs) {
    if (!isWell || signal?.aborted) break;
    for (const run of wave) run.proceed(true);
    const outcomes = await Promise.all(wave.map(({ ended }) => ended));
    isWell = outcomes.every(({ result }) => result?.status === 'success');
  }
  for (const run of all) run.proceed(false);

  const outcomes = await Promise.all(all.map(({ ended }) => ended));
  const result = combineResults(outcomes, Math.round(performance.now() - startedAt));
  onEvent(result);
  return result;
}

interface Shared {
  someLackRelease: Promise<boolean>;
  /** The target that is queued at each Lease, by its UID. */
  queued: Map<string | undefined, { name: string; ticket: number }>;
}

function startTarget<Options>(target: Target<Options>, options: WaveOptions<Options>, shared?: Shared): TargetRun {
  const emit = (event: DavitEvent | TurnEvent) => options.onEvent({ ...event, target: target.name });
  const [validated, hasRelease, go] = [deferred<boolean>(), deferred<boolean>(), deferred<boolean>()];
  let [isWaiting, resumed, waitedMs] = [false, false, 0];

  const turn: Turn | undefined = shared && {
    async wait(place) {
      // Two addresses may lead to one cluster, which the kubeconfig does not show. Clones of a cluster may have the
      // same Lease too, but then give the same ticket.
      const other = place && shared.queued.get(place.uid);
      if (other && other.ticket !== place.ticket)
        throw new DavitError([{ ...target.source, message: samePlace(target, other.name) }]);
      if (place) shared.queued.set(place.uid, { name: target.name, ticket: place.ticket });

      const since = performance.now();
      isWaiting = true;
      emit({ type: 'target', state: 'waiting' });
      validated.resolve(true);
      if (!(await go.promise)) throw new Halted();
      isWaiting = false;
      waitedMs = Math.round(performance.now() - since);
      emit({ type: 'target', state: 'started' });
    },
    isRerun() {
      hasRelease.resolve(true);
      return shared.someLackRelease;
    },
    noteResumed() {
      resumed = true;
    },
  };

  const ownTime = (result: ResultEvent) => ({ ...result, durationMs: result.durationMs - waitedMs });
  function onEvent(event: DavitEvent) {
    if (event.type !== 'result') emit(event);
    else if (!isWaiting) emit(ownTime(event));
  }
  const ended = options.start(target, { onEvent, turn }).then((result): Outcome => {
    emit({ type: 'target', state: 'ended', status: isWaiting ? 'not-attempted' : result.status });
    return { target, result: isWaiting ? undefined : ownTime(result), resumed };
  });
  const passed = Promise.race([validated.promise, ended.then(({ result }) => result?.status === 'success')]);
  return {
    validated: passed,
    hasRelease: Promise.race([hasRelease.promise, passed.then(() => false)]),
    proceed: go.resolve,
    ended,
  };
}

/** Promise.withResolvers, which Node 20 lacks. */
function deferred<T>() {
  let resolve: (value: T) => void = () => {};
  const promise = new Promise<T>((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}
