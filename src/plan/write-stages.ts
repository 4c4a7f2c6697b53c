// The stages of one phase that writes.
import { groupBy } from '../model/collections.js';
import type { Phase } from '../model/events.js';
import { refKey } from '../model/object.js';
import { isJob } from '../workloads/task-ending.js';
import type { ResourceChange } from './change.js';
import type { Inventory } from './inventory.js';
import type { PlanOptions } from './options.js';
import { compareOrder, type WritePhase } from './placement.js';
import type { AwaitBackendsStage, Change, Stage } from './plan.js';

type Options = Pick<PlanOptions, 'verifyResult' | 'requireVerified'>;

/** Each group is applied in waves, and has to pass before the next starts. */
export function writeStages(
  { changes, inventory }: { changes: readonly ResourceChange[]; inventory?: Inventory },
  phase: WritePhase,
  options: Options,
  isIncluded = (_: ResourceChange) => true,
): Stage[] {
  const ordered = changes.filter((change) => change.phase === phase && isIncluded(change)).sort(compareOrder);
  const byKey = new Map(changes.map((change) => [refKey(change.ref), change]));
  // A Job may be there to fill in a webhook's `caBundle`, and fail for as long as it cannot.
  const startsJob = changes.some(({ object, action, task }) => isJob(object) && action !== 'keep' && !task);
  const apply = (some: readonly Change[]): Stage[] =>
    some.length > 0 ? [{ type: 'apply', phase, changes: some }] : [];

  function waveStages(wave: readonly ResourceChange[]): Stage[] {
    const dependencies = [...new Set(wave.flatMap(awaitedBy))].flatMap((key) => byKey.get(key) ?? []);
    const backends = wave.flatMap(({ ref: resource, backend }): AwaitBackendsStage['backends'] => {
      if (!backend) return [];
      const isUrgent = !options.verifyResult || (backend.lacksCaBundle && startsJob);
      return [{ resource, services: backend.services, until: isUrgent ? 'created' : 'ready' }];
    });
    const guessed = wave.filter(({ isTypeGuessed }) => isTypeGuessed);
    return [
      ...waitStages(phase, dependencies, options),
      ...apply(wave.filter(({ backend, isTypeGuessed }) => !backend && !isTypeGuessed)),
      ...(backends.length > 0 ? [{ type: 'await-backends', phase, backends } as const] : []),
      ...apply(wave.filter(({ backend }) => backend)),
      ...(guessed.length > 0 ? [{ type: 'await-kinds', phase, changes: guessed, inventory } as const] : []),
      ...apply(guessed),
    ];
  }

  return [...groupBy(ordered, ({ rank }) => rank.join()).values()].flatMap((group): Stage[] => {
    const judged = group.filter(({ judgedIn }) => judgedIn === phase);
    const waves = [...groupBy(group, ({ wave }) => wave.join()).values()];
    return [...waves.flatMap(waveStages), ...waitStages(phase, judged, options)];
  });
}

/** The `refKey` of each object whose verdict is awaited before this change is made. */
export function awaitedBy({ action, awaits = [] }: ResourceChange): string[] {
  return action === 'keep' ? [] : awaits.map(refKey);
}

export function waitStages(phase: Phase, changes: readonly Change[], { requireVerified }: Options): Stage[] {
  return changes.length > 0 ? [{ type: 'wait', phase, resources: changes.map(({ ref }) => ref), requireVerified }] : [];
}
