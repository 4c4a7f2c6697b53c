// The wording that all text reporters share.
import { formatDuration } from '../model/duration.js';
import type { Action, Command, Phase, StartEvent, Status, Verdict } from '../model/events.js';
import { canaryTally } from './canary.js';
import type { RunProgress } from './run-progress.js';

const OPENINGS: Record<Command, string> = {
  deploy: 'Deploying to',
  'global-deploy': 'Deploying to',
  diff: 'Comparing with',
  'global-diff': 'Comparing with',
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

export const ENDINGS: Record<Status, string> = {
  success: 'succeeded',
  failure: 'failed',
  timeout: 'timed out',
  interrupted: 'was interrupted',
};

/** One of several targets has no `Result:` line, so that a search for `Result: SUCCESS` finds only the whole run's. */
export function resultTitle(status: Status, target?: string): string {
  return target === undefined ? RESULTS[status] : `Target ${target} ${ENDINGS[status]}`;
}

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
  'not-compared': 'not compared',
};

export function describePlace({ namespace, context }: Pick<StartEvent, 'namespace' | 'context'>): string {
  const cluster = context ? `context ${context}` : 'the current context';
  return `${namespace ? `namespace ${namespace} of ` : ''}${cluster}`;
}

export function openingLine(start: StartEvent, place = describePlace(start)): string {
  return `${OPENINGS[start.command]} ${place}`;
}

/** `delete` prunes a whole set, and says so in its own word. */
export function outcomeWord(outcome: Action | Verdict, { command }: StartEvent): string {
  return command === 'delete' && outcome === 'pruned' ? 'deleted' : OUTCOMES[outcome];
}

export function phaseName(phase: Phase, { command }: StartEvent): string {
  return command === 'delete' && phase === 'prune' ? 'delete' : phase;
}

export function capitalize(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function phaseTitle(phase: Phase, start: StartEvent): string {
  return capitalize(phaseName(phase, start));
}

/** The time until then, in whole seconds. It reads `0s` only once that time has come. */
export function timeLeft(until: number): string {
  return formatDuration(Math.max(0, Math.ceil((until - Date.now()) / 1000)) * 1000);
}

/** `1 created, 2 unchanged`. */
export function tally(outcomes: Iterable<Action | Verdict>, start: StartEvent): string {
  const counts = new Map<Action | Verdict, number>();
  for (const outcome of outcomes) counts.set(outcome, (counts.get(outcome) ?? 0) + 1);
  const order = Object.keys(OUTCOMES);
  return [...counts]
    .sort(([a], [b]) => order.indexOf(a) - order.indexOf(b))
    .map(([outcome, amount]) => `${amount} ${outcomeWord(outcome, start)}`)
    .join(', ');
}

/** Counts each object of a phase once: by its action, unless its verdict is more informative. */
export function phaseTally(progress: RunProgress): string {
  const { phase, actions, verdicts, waits } = progress.current;
  if (phase === 'canary') return canaryTally(progress);
  const outcomes = new Map<string, Action | Verdict>(actions);
  for (const [key, verdict] of verdicts) {
    if (verdict !== 'ready' || !actions.has(key)) outcomes.set(key, verdict);
  }
  for (const key of waits.keys()) outcomes.delete(key);
  return tally(outcomes.values(), progress.start);
}
