// Where the canary's stages go among those of a deploy.
import { refOf } from '../../model/object.js';
import { writesManifest } from '../change.js';
import type { Change, Stage } from '../plan.js';
import type { Canary, CanaryStepStage, StartCanaryStage, Temporary } from './types.js';

export function withCanaryStages(stages: readonly Stage[], { expiries, copies, steps, leavesEarly }: Canary): Stage[] {
  // The first stage may be the inventory's, which has no phase.
  const afterPredeploy = stages.findIndex(({ phase = 'predeploy' }) => phase !== 'predeploy');
  const [predeploy, rest] = [stages.slice(0, afterPredeploy), stages.slice(afterPredeploy)];
  const names = new Set(predeploy.flatMap(copiesReadIn));
  const isEarly = ({ object }: Temporary) => names.has(refOf(object).name);
  const early: Stage = { type: 'start-canary', phase: 'predeploy', expiries: [], copies: copies.filter(isEarly) };
  const migration = predeploy.findIndex((stage) => copiesReadIn(stage).length > 0);
  const trial: Stage[] = [
    ...(migration < 0 ? predeploy : predeploy.toSpliced(migration, 0, early)),
    { type: 'start-canary', phase: 'canary', expiries, copies: copies.filter((copy) => !isEarly(copy)) },
    ...steps,
  ];

  // The twins go on serving until the rollout has its verdicts.
  const rolledOut = leavesEarly ? 0 : rest.findLastIndex(isPartOfRollout) + 1;
  const phase = rest[rolledOut - 1]?.phase ?? 'canary';
  return [...trial, ...rest.toSpliced(rolledOut, 0, { type: 'end-canary', phase, untilGone: leavesEarly })];
}

function copiesReadIn(stage: Stage): string[] {
  return stage.type === 'apply' ? stage.changes.flatMap(copiesReadBy) : [];
}

/** The names of the copies that a migration is given. */
export function copiesReadBy(change: Change): string[] {
  return Object.values((writesManifest(change) && change.write.stamps?.copies) || {});
}

function isPartOfRollout({ type, phase }: Stage): boolean {
  return phase === 'apply' || phase === 'create-replace' ? type !== 'confirm' : phase === 'rollout' && type === 'wait';
}

/** The objects that a stage creates and reports. */
export function temporariesOf(stage: StartCanaryStage | CanaryStepStage): readonly Temporary[] {
  if (stage.type === 'start-canary') return stage.copies;
  return [...(stage.step === 1 ? [...stage.twins, ...stage.services] : []), ...stage.checks];
}
