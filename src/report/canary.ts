// What the text reporters say about the canary.
import { formatDuration } from '../model/duration.js';
import type { CanaryEvent, CanaryShare, CanaryStep, ResultEvent } from '../model/events.js';
import { refKey } from '../model/object.js';
import { count, listSome } from '../model/text.js';
import type { Line } from './line.js';
import type { RunProgress } from './run-progress.js';

export function stepName({ step, steps }: CanaryStep): string {
  return `step ${step} of ${steps}`;
}

/** `20% of Deployment/web (1 of 5 pods)`. */
export function describeShare({ deployment, pods, runningPods, percent }: CanaryShare, progress: RunProgress): string {
  return `${percent}% of ${progress.name(deployment)} (${pods} of ${count(pods + runningPods, 'pod')})`;
}

function describeShares({ shares }: CanaryStep, progress: RunProgress): string {
  return listSome(shares.map((share) => describeShare(share, progress)));
}

export function stepLine(event: CanaryEvent, progress: RunProgress): Line {
  const name = `Canary ${stepName(event)}`;
  if (event.state === 'passed') return { text: `${name} passed`, tone: 'good' };
  return { text: `${name}, for ${formatDuration(event.durationMs)}: ${describeShares(event, progress)}` };
}

/** `step 1 of 2 at 20%, 0/1 checks passed`, in place of the phase's count of objects. */
export function canaryTally({ canary, current }: RunProgress): string {
  if (!canary) return '';
  const { state, step, steps, shares, checks } = canary;
  if (state === 'passed' && step === steps) return `${count(steps, 'step')} passed`;
  const percents = [...new Set(shares.map(({ percent }) => percent))].sort((a, b) => a - b);
  const share = percents.length > 1 ? `${percents[0]}% to ${percents.at(-1)}%` : `${percents[0]}%`;
  const passed = checks.filter((check) => current.verdicts.get(refKey(check)) === 'ready');
  return `${stepName(canary)} at ${share}${checks.length > 0 ? `, ${passed.length}/${checks.length} checks passed` : ''}`;
}

/** For the summary of a success. */
export function canaryLines({ status, canary }: ResultEvent, progress: RunProgress): Line[] {
  if (!canary || status !== 'success') return [];
  return [
    { label: 'Canary: ', text: `${count(canary.steps, 'step')} passed, up to ${describeShares(canary, progress)}` },
  ];
}

/** For the table in the summary of a run that did not succeed. */
export function canaryAnswer({ status, canary }: ResultEvent, progress: RunProgress): Line[] {
  if (!canary || status === 'success') return [];
  const outcome = canary.passed ? 'passed' : status === 'interrupted' ? 'stopped' : 'failed';
  return [
    { text: `${outcome} at ${describeShares(canary, progress)}`, tone: outcome === 'failed' ? 'bad' : undefined },
    canary.removed ? { text: 'the canary is removed' } : { text: 'the canary is not fully removed', tone: 'warning' },
  ];
}
