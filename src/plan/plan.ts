import { groupBy } from '../model/collections.js';
import type { PlanEvent } from '../model/events.js';
import { type ObjectRef, refOf } from '../model/object.js';
import type { Change } from './change.js';
import type { Inventory } from './inventory.js';
import type { UnfinishedTask } from './leftovers.js';
import { compareOrder, WRITE_PHASES, type WritePhase } from './placement.js';
import type { Prune } from './prune/guards.js';

/** All that a deploy will do. `deploy` carries it out, and `diff` prints it. */
export interface Plan {
  steps: Change[];
  prunes: Prune[];
  /** By UID, all that goes with what is pruned or made anew. No verdict may rest on it. */
  doomed: Record<string, ObjectRef>;
  /** Tasks that an earlier deploy left unfinished. They have to end before anything is written. */
  leftovers: UnfinishedTask[];
  inventory?: Inventory;
  /** What the inventory records, but no longer exists. */
  gone: ObjectRef[];
}

/** The steps of a phase, in groups that are written together, in their order. */
export function wavesOf({ steps }: Plan, phase: WritePhase): Change[][] {
  const ordered = steps.filter((step) => step.phase === phase).sort(compareOrder);
  return [...groupBy(ordered, ({ rank }) => rank.join()).values()];
}

/** The phases that have work to do, in their order. */
export function outlineOf(plan: Plan, options: { verifyResult: boolean; pruneEarly: boolean }): PlanEvent['phases'] {
  const [predeploy, createReplace, apply, postdeploy] = WRITE_PHASES.map((phase) => ({
    phase,
    resources: wavesOf(plan, phase).flatMap((wave) => wave.map(({ ref }) => ref)),
  }));
  const judged = options.verifyResult ? plan.steps.filter(({ judgedIn }) => judgedIn === 'rollout') : [];
  const rollout = { phase: 'rollout' as const, resources: judged.map(({ ref }) => ref) };
  const prune = { phase: 'prune' as const, resources: plan.prunes.map(({ object }) => refOf(object)) };
  const rest = options.pruneEarly ? [prune, rollout, postdeploy] : [rollout, postdeploy, prune];
  return [predeploy, createReplace, apply, ...rest].flatMap((entry) => (entry?.resources.length ? entry : []));
}
