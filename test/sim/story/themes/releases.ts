import type { Dice } from '../../random.js';
import { drawDisturbances } from '../draw-disturbances.js';
import { type Disturbance, isTaskPart, type Sequel, type Step, type Story } from '../story.js';
import { include, mend, partOf } from './edits.js';

/** People go back to earlier releases and delete the set, with a short history whose own requests go wrong. */
export function releases(dice: Dice, story: Story): void {
  const { chance, pick } = dice;
  const { steps } = story;
  const goesBack = chance(0.65);
  const hasBrokenPair = chance(0.25);
  // A rollback needs somewhere to go.
  for (const step of steps.slice(0, -1)) if (goesBack && chance(0.75)) mend(step);
  if (hasBrokenPair) breakTwice(dice, steps);
  const history = pick([undefined, undefined, undefined, 1, 2, 2, 3]);
  for (const step of steps) {
    step.flags.history = chance(0.04) ? 0 : history;
    if (!step.diffFirst && chance(hasBrokenPair ? 0.1 : 0.3)) step.disturbances.push(drawRecordFault(dice));
  }

  const places = steps.filter((_, i) => i > 0 && steps[i + 1]?.overlapMs === undefined);
  const step = chance(0.75) ? places.at(-1) : pick(places);
  const sequels = goesBack ? drawRollbacks(dice, steps, step) : drawDeletes(dice, step);
  if (chance(0.15) && !sequels[0].dryRunFirst) sequels[0].overlapMs = pick([1500, 5000]);
  step.sequels = sequels;
  story.inspects = true;
}

/** A release fails and stays, and the one after it fails with --rollback-on-failure. */
function breakTwice({ chance, pick }: Dice, steps: Step[]): void {
  if (steps.length < 3) steps.push({ ...structuredClone(steps[1]), overlapMs: undefined, inputMs: undefined });
  const [good, broken, last] = steps.slice(-3);
  for (const step of [good, broken, last]) {
    const version = steps.indexOf(step) + 1;
    const web = partOf(step, 'Deployment/web') ?? { kind: 'Deployment', name: 'web', replicas: 1 };
    const { disturbances } = step;
    include(step, { ...web, version, paused: undefined });
    mend(step);
    if (chance(0.2)) step.disturbances = disturbances;
    Object.assign(step.flags, { failureGraceMs: 5000, rollbackOnFailure: step === last || undefined });
    if (step === good) continue;
    const task = chance(0.3) && step.parts.find(isTaskPart);
    if (task) task.flaw = 'exit-1';
    else partOf(step, 'Deployment/web').flaw = pick(['missing-image', 'missing-image', 'crash']);
  }
  Object.assign(last.flags, { pruneEarly: undefined, verifyResult: undefined });
}

function drawRollbacks(dice: Dice, steps: Step[], step: Step): Sequel[] {
  const { between, chance, pick } = dice;
  const hasOneSet = new Set(steps.map(({ flags }) => `${flags.selector} ${flags.inventory}`)).size === 1;
  const earlier = { parts: pick(steps).parts.filter((part) => !isTaskPart(part)), flags: {} };
  return Array.from({ length: between(1, Math.min(steps.indexOf(step), 3) + Number(chance(0.3))) }, () => {
    const disturbances = chance(0.5) ? [] : disturb(dice, earlier, step);
    return {
      command: 'rollback',
      flags: {
        ...(chance(0.25) && { to: between(1, steps.indexOf(step) + 2) }),
        ...(chance(0.2) && { keepSecrets: true }),
        ...(chance(0.15) && { pruneData: true }),
        ...(chance(0.7) && { allowMassPrune: true }),
      },
      disturbances,
      pauseMs: pick([0, 1000, 6000]),
      ...(hasOneSet && chance(0.3) && { unnamed: true }),
      ...(disturbances.length === 0 && chance(0.5) && { dryRunFirst: true }),
    };
  });
}

function drawDeletes(dice: Dice, step: Step): Sequel[] {
  const { between, chance, pick } = dice;
  const flags = chance(0.4) ? { pruneData: true } : {};
  const calm: Sequel = { command: 'delete', flags, disturbances: [], pauseMs: pick([0, 1000, 6000]) };
  if (chance(0.35)) return [{ ...calm, dryRunFirst: true }];
  const disturbances = chance(0.4)
    ? [{ what: 'sigkill', when: { write: between(2, step.parts.length + 2), afterMs: pick([0, 1]) } }]
    : disturb(dice, { parts: [], flags: {} }, step);
  return [{ ...calm, disturbances }, ...(chance(0.7) ? [calm] : [])];
}

/** The command's own release may be empty, so people also act on the one that it replaces. */
function disturb(dice: Dice, { parts, flags }: Pick<Step, 'parts' | 'flags'>, { parts: before }: Step): Disturbance[] {
  if (dice.chance(0.35)) return [drawRecordFault(dice)];
  if (parts.length > 0) return drawDisturbances(dice, { parts, flags }, before);
  const inPrune = ({ when, ...rest }) => ({ ...rest, when: when.phase ? { ...when, phase: 'prune' } : when });
  return drawDisturbances(dice, { parts: before, flags }, before).map(inPrune);
}

/** A signal a millisecond after a write has been sent lets that write land. */
function drawRecordFault({ between, chance, pick }: Dice): Disturbance {
  const when = chance(0.8) ? { recordWrite: between(1, 4) } : { recordRequest: between(1, 6) };
  const what = pick([
    ...['sigkill', 'sigkill', 'sigterm', 'lost-answer', 'lost-answer', 'lost-request'],
    ...['refused-write', 'unreachable', 'slow-request', 'slow-answer'],
  ]);
  if (what.startsWith('sig')) return { what, when: { ...when, afterMs: pick([0, 1]) } };
  return { what, when, ...(what.startsWith('slow') && { ms: pick([300, 3000, 25_000]) }) };
}
