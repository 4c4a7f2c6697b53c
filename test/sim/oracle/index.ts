// Judges the history of a story. It shares no code with the engine.
import { earlyWrite, untriedRelease } from './checks/canary-hold.js';
import { canaryRemains, canaryTaken } from './checks/canary-remains.js';
import { twinSize, unprovenStep, wrongTrial } from './checks/canary-steps.js';
import { needlessRestart, staleConfiguration } from './checks/configuration.js';
import { deletion } from './checks/deletion.js';
import { ending, secrecy, status } from './checks/ending.js';
import { falseFailure } from './checks/false-failure.js';
import { falseSuccess } from './checks/false-success.js';
import { missedInstallHook, seedOnLiveApplication } from './checks/first-deploy.js';
import { prematurePass, unconfirmedTask } from './checks/going-ahead.js';
import { rollbackScope, rollbackTarget } from './checks/going-back.js';
import { hookDeletion, hookOrder } from './checks/hooks.js';
import { calmStatus, trueHistory } from './checks/inspection.js';
import { lateFailure } from './checks/late-failure.js';
import { exactTimeout } from './checks/limits.js';
import { touchedTask } from './checks/no-tasks.js';
import { dependencyOrder, deployOrder, phaseOrder, twoMigrations } from './checks/order.js';
import { orphan, prunedIsGone } from './checks/orphan.js';
import { convergence, diffPredicts, reviewHolds, truthfulActions } from './checks/prediction.js';
import { growingRevisions, retention, trueRecord, unchangedDeploy } from './checks/record.js';
import { rollback } from './checks/rollback.js';
import { earlyRetirement, unfinishedTakeover } from './checks/takeover.js';
import { wrongDelete } from './checks/wrong-delete.js';
import type { History } from './history.js';

/** Each looks at one run, yields what is wrong with it, and counts the cases that it had to decide. */
const CHECKS = {
  'bad ending': ending,
  'install hook on a live application': seedOnLiveApplication,
  'missed install hook': missedInstallHook,
  'task in spite of --no-tasks': touchedTask,
  'hooks out of order': hookOrder,
  'wrong deletion of a hook': hookDeletion,
  "Helm's records retired too soon": earlyRetirement,
  'unfinished takeover': unfinishedTakeover,
  'write before the canary has passed': earlyWrite,
  'untried release': untriedRelease,
  'unproven step': unprovenStep,
  'wrong size of a twin': twinSize,
  'canary of something else': wrongTrial,
  'remains of a canary': canaryRemains,
  'canary taken away': canaryTaken,
  'false success': falseSuccess,
  'task passed too soon': prematurePass,
  'task not confirmed': unconfirmedTask,
  'missed late failure': lateFailure,
  'stale configuration': staleConfiguration,
  'needless restart': needlessRestart,
  'wrong delete': wrongDelete,
  'two migrations at once': twoMigrations,
  'deploys out of order': deployOrder,
  'phases out of order': phaseOrder,
  'dependency out of order': dependencyOrder,
  'pruned, and not gone': prunedIsGone,
  'false failure': falseFailure,
  'wrong status': status,
  'wrong limit': exactTimeout,
  orphan,
  'wrong rollback': rollback,
  'wrong record': trueRecord,
  'needless or missing record': unchangedDeploy,
  'revisions out of order': growingRevisions,
  'wrong retention': retention,
  'wrong rollback target': rollbackTarget,
  'rollback beyond its scope': rollbackScope,
  'wrong deletion of the set': deletion,
  'wrong history': trueHistory,
  'wrong calm status': calmStatus,
  'wrong diff': diffPredicts,
  'fresh plan refused': reviewHolds,
  'unreported change': truthfulActions,
  'no convergence': convergence,
  'leaked secret': secrecy,
};

export interface Violation {
  check: string;
  run: string;
  message: string;
  /** When the run ended. */
  at?: number;
}

export type Counts = Record<string, number>;

export function judge(history: History, counts: Counts = {}): Violation[] {
  if (history.breakdown) return [{ check: 'breakdown', run: 'the story', message: history.breakdown.message }];
  const count = (what: string) => {
    counts[what] = (counts[what] ?? 0) + 1;
  };
  for (const { what } of history.actions) count(`person: ${what}`);
  return history.runs.flatMap((run) => {
    for (const { what } of [...run.faults, ...(run.signal ? [run.signal] : [])]) count(`fault: ${what}`);
    for (const { what } of run.recordFaults) count(`fault of the history: ${what}`);
    return Object.entries(CHECKS).flatMap(([check, find]) =>
      [...find({ history, count }, run)].map((message) => ({ check, run: run.name, message, at: run.endedAt })),
    );
  });
}
