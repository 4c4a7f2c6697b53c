// The wording that all text reporters share.
import { formatDuration } from '../model/duration.js';
import type { Action, Command, Phase, StartEvent, Status, Verdict } from '../model/events.js';
import type { PhaseRun } from './run-progress.js';

const OPENINGS: Record<Command, string> = {
  deploy: 'Deploying to',
  'global-deploy': 'Deploying to',
  diff: 'Comparing with',
  watch: 'Watching',
  restart: 'Restarting in',
  run: 'Running a task in',
  'service apply': 'Applying a service to',
  history: 'Reading the history of',
  status: 'Looking at',
  rollback: 'Rolling back in',
  delete: 'Deleting from',
};

export const RESULTS: Record<Status, string> = {
  success: 'Result: SUCCESS',
  failure: 'Result: FAILURE',
  timeout: 'Result: TIMED OUT',
  interrupted: 'Result: INTERRUPTED',
};

export const OUTCOMES: Record<Action | Verdict, string> = {
  created: 'created',
  configured: 'configured',
  replaced: 'replaced',
  'serverside-applied': 'serverside-applied',
  unchanged: 'unchanged',
  pruned: 'pruned',
  'prune-skipped': 'skipped',
  ready: 'ready',
  unverified: 'unverified',
  failed: 'failed',
  'timed-out': 'timed out',
  'not-attempted': 'not attempted',
};

export function openingLine({ command, namespace, context }: StartEvent): string {
  const cluster = context ? `context ${context}` : 'the current context';
  return `${OPENINGS[command]} ${namespace ? `namespace ${namespace} of ` : ''}${cluster}`;
}

export function phaseTitle(phase: Phase): string {
  return phase.charAt(0).toUpperCase() + phase.slice(1);
}

/** The time until then, in whole seconds. It reads `0s` only once that time has come. */
export function timeLeft(until: number): string {
  return formatDuration(Math.max(0, Math.ceil((until - Date.now()) / 1000)) * 1000);
}

/** `1 created, 2 unchanged`. */
export function tally(outcomes: Iterable<Action | Verdict>): string {
  const counts = new Map<string, number>();
  for (const outcome of outcomes) counts.set(outcome, (counts.get(outcome) ?? 0) + 1);
  return Object.entries(OUTCOMES)
    .flatMap(([outcome, word]) => (counts.has(outcome) ? `${counts.get(outcome)} ${word}` : []))
    .join(', ');
}

/** Counts each object of a phase once: by its action, unless its verdict is more informative. */
export function phaseTally({ actions, verdicts, waits }: PhaseRun): string {
  const outcomes = new Map<string, Action | Verdict>(actions);
  for (const [key, verdict] of verdicts) {
    if (verdict !== 'ready' || !actions.has(key)) outcomes.set(key, verdict);
  }
  for (const key of waits.keys()) outcomes.delete(key);
  return tally(outcomes.values());
}
