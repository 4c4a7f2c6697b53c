import type { Dice } from '../../random.js';
import { type Disturbance, keyOfPart, type Part, type Story } from '../story.js';
import { allowTime, include } from './edits.js';

/** A migration is interfered with as it ends: just before its exit, or before the cluster has recorded its success. */
export function taskEndings(dice: Dice, { steps }: Story): void {
  const { chance, pick } = dice;
  // In a chart, only a hook is a task.
  if (steps.some(({ flags }) => flags.chart)) return;
  const kind = pick(['Job', 'Job', 'Pod']);
  for (const [i, step] of steps.entries()) {
    const shape =
      kind === 'Job' ? pick([{}, {}, { retries: 1 }, { completions: 2 }, { enough: 1, completions: 3 }]) : {};
    const task: Part = { kind, name: 'schema', version: i + 1, runMs: 2000, exitsCleanly: chance(0.7), ...shape };
    include(step, task);
    if (chance(0.3)) include(step, { kind: 'Job', name: 'backfill', version: i + 1, runMs: 12_000 });
    allowTime(step, 60_000);
    if (chance(0.8)) step.disturbances.push(drawInterference(dice, task));
  }
}

function drawInterference({ between, chance, pick }: Dice, task: Part): Disturbance {
  const whats = ['evict', 'delete', 'deadline', 'node-pressure', pick(['sigterm', 'sigkill'])];
  const what = pick(task.kind === 'Job' ? [...whats, 'deadline', 'delete-pod', 'suspend'] : whats);
  const target = keyOfPart(task);
  const isRunning = what === 'node-pressure' || chance(0.2);
  const when = isRunning
    ? { startOf: target, afterMs: between(0, 1900) }
    : { exitOf: target, afterMs: between(0, 2500) };
  return { what, when, target, ...(what === 'deadline' && { ms: between(0, 1500) }) };
}
