// Situations that independent draws would almost never bring together.
import type { Dice } from '../random.js';
import { keyOfPart, type Step } from './story.js';

const WIDGET = { kind: 'Widget', name: 'cache' };

export function addRarities(dice: Dice, steps: Step[]): void {
  for (const add of [parallelPodsWithSidecars, narrowRole, stallDuringSlowWrite]) {
    if (dice.chance(0.05)) add(steps, dice);
  }
}

/** One main container's exit does not decide such a Job. */
function parallelPodsWithSidecars(steps: Step[]): void {
  for (const part of steps.flatMap(({ parts }) => parts)) {
    if (part.kind === 'Job') Object.assign(part, { sidecar: true, completions: 2 });
  }
}

/** With no pods to look at, a Deployment's status is all that a verdict rests on. */
function narrowRole(steps: Step[]): void {
  for (const step of steps.filter(({ diffFirst }) => !diffFirst))
    step.disturbances.push({ what: 'replicasets-forbidden', when: {}, ms: 0 });
}

/** A custom resource that needed no write stalls while the deploy waits for another object's write. */
function stallDuringSlowWrite(steps: Step[], { between }: Dice): void {
  const { parts, flags } = steps.at(-1);
  const kept = [...parts.filter(({ kind }) => !['Pod', 'Job', 'CronJob'].includes(kind)), WIDGET];
  const target = keyOfPart(WIDGET);
  steps.push(
    { parts: kept, flags, disturbances: [] },
    {
      parts: [...kept, { kind: 'CronJob', name: 'report', version: steps.length + 2 }],
      flags,
      disturbances: [
        { what: 'report-ready', when: {}, target },
        { what: 'slow-request', when: { phase: 'apply' }, ms: 3000 },
        { what: 'stall', when: { phase: 'apply', afterMs: between(200, 1000) }, target },
      ],
    },
  );
}
