import { DavitError } from '../model/errors.js';
import type { Judgement, Phase } from '../model/events.js';
import { refOf } from '../model/object.js';
import type { Subject } from './follow/observer.js';
import { Halted } from './run.js';
import type { Session } from './session.js';
import type { Done } from './writing.js';

export function subjectOf({ step, object, action }: Done): Subject {
  return { type: step.type, object, directives: step.directives, written: action !== 'unchanged', task: step.task };
}

/** Stops the run unless every subject has passed. */
export function requirePassed(
  { settings }: Session,
  subjects: readonly Subject[],
  judgements: readonly (Judgement | undefined)[],
): void {
  const verdicts = subjects.map((_, i) => judgements[i]?.verdict);
  if (verdicts.some((verdict) => verdict !== 'ready' && verdict !== 'unverified')) throw new Halted();
  const unverified = settings.requireVerified ? subjects.filter((_, i) => verdicts[i] === 'unverified') : [];
  if (unverified.length === 0) return;
  const message =
    'no rule says whether it works, and --require-verified asks for one. Annotate it with davit/rollout-conditions.';
  throw new DavitError(unverified.map(({ object }) => ({ resource: refOf(object), message })));
}

export async function judge(session: Session, phase: Phase, subjects: Subject[]): Promise<void> {
  requirePassed(session, subjects, await session.observer.follow(phase, subjects));
}
