import type { Dice } from '../../random.js';
import { drawDisturbances } from '../draw-disturbances.js';
import type { Disturbance, Part, Step, Story } from '../story.js';
import { allowTime, include, mend, partOf } from './edits.js';

const SIZES = ['1', '2', '10%', '50%', '10%,50%', '1,60%', '25%,50%,75%'];

/** Upgrades go through a canary with checks, and what interferes is aimed at its steps. */
export function canary(dice: Dice, { steps }: Story): void {
  const { chance, pick } = dice;
  for (const [i, step] of steps.entries()) {
    includeWeb(dice, step, i + 1);
    // A canary needs a running version.
    if (i === 0 && chance(0.85)) mend(step);
    if (chance(0.7)) step.checks = drawChecks(dice, step);
    if (chance(i === 0 ? 0.7 : 0.12)) continue;
    askForCanary(dice, step);
    if (chance(0.8)) allowTime(step, 60_000);
    if (!step.diffFirst && chance(0.6)) step.disturbances.push(...drawAtCanary(dice, step));
    // Long enough for the cluster to remove what a killed deploy has left.
    if (steps[i + 1]?.pauseMs !== undefined && chance(0.25)) steps[i + 1].pauseMs = pick([70_000, 125_000]);
  }
}

/** The flag alone, on releases that may be unfit for a canary. */
export function canaryFlag(dice: Dice, { steps }: Story): void {
  for (const step of steps) if (dice.chance(0.7)) askForCanary(dice, step);
}

function askForCanary({ pick }: Dice, { flags }: Step): void {
  Object.assign(flags, { canary: pick(SIZES), canaryForMs: pick([2000, 6000, 20_000]), verifyResult: undefined });
}

function includeWeb({ chance }: Dice, step: Step, version: number): void {
  const web = partOf(step, 'Deployment/web') ?? { kind: 'Deployment', name: 'web', replicas: 1, version };
  // A claim with one writer rules a twin out.
  const uses = web.uses?.filter((key) => !key.startsWith('Persistent'));
  include(step, { ...web, uses, ...(chance(0.5) && { version }) });
  if (chance(0.6)) include(step, { kind: 'Service', name: 'web' });
}

function drawChecks({ chance, pick }: Dice, step: Step): Part[] {
  return ['smoke', 'metrics-'].slice(0, pick([1, 1, 2])).map((name) => ({
    kind: pick(['Job', 'Job', 'Pod']),
    name,
    runMs: pick([200, 1000, 4000, 12_000]),
    uses: chance(0.5) ? partOf(step, 'Deployment/web').uses : undefined,
    flaw: chance(0.15) ? pick(['exit-1', 'exit-1', 'missing-image', 'no-such-command'] as const) : undefined,
    sidecar: chance(0.15) || undefined,
    exitsCleanly: chance(0.3) || undefined,
  }));
}

function drawAtCanary(dice: Dice, step: Step): Disturbance[] {
  const { between, chance, pick } = dice;
  const when = () => ({ phase: 'canary' as const, afterMs: between(0, pick([150, 4000, 4000, 15_000])) });
  if (chance(0.3)) return [{ what: pick(['sigkill', 'sigkill', 'sigterm']), when: when() }];
  if (chance(0.6)) return drawDisturbances(dice, step, []).map((it) => ({ ...it, when: when() }));
  const check = step.checks?.[0];
  if (check && chance(0.4)) {
    const what = pick(['evict', 'delete', ...(check.kind === 'Job' ? ['suspend'] : [])]);
    return [{ what, when: when(), target: `${check.kind}/${check.name}-canary` }];
  }
  return [{ what: pick(['evict', 'evict', 'oom-kill', 'delete']), when: when(), target: 'Deployment/web-canary' }];
}
