// Judges the history of a story. It shares no code with the engine.
import { needlessRestart, staleConfiguration } from './checks/configuration.js';
import { ending, secrecy, status } from './checks/ending.js';
import { falseFailure } from './checks/false-failure.js';
import { falseSuccess } from './checks/false-success.js';
import { lateFailure } from './checks/late-failure.js';
import { exactTimeout } from './checks/limits.js';
import { dependencyOrder, deployOrder, phaseOrder, twoMigrations } from './checks/order.js';
import { orphan, prunedIsGone } from './checks/orphan.js';
import { convergence, diffPredicts, truthfulActions } from './checks/prediction.js';
import { rollback } from './checks/rollback.js';
import { wrongDelete } from './checks/wrong-delete.js';
import type { History } from './history.js';

/** Each looks at one run, yields what is wrong with it, and counts the cases that it had to decide. */
const CHECKS = {
  'bad ending': ending,
  'false success': falseSuccess,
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
  'wrong diff': diffPredicts,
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
    return Object.entries(CHECKS).flatMap(([check, find]) =>
      [...find({ history, count }, run)].map((message) => ({ check, run: run.name, message, at: run.endedAt })),
    );
  });
}
