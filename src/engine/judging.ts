import { DavitError } from '../model/errors.js';
import type { Judgement, Phase } from '../model/events.js';
import { refOf } from '../model/object.js';
import { runs } from '../plan/change.js';
import type { WaitTarget } from '../wait/waiter.js';
import { Halted } from './run.js';
import type { Session } from './session.js';
import type { ApplyResult } from './writing.js';

export function subjectOf({ step, object, action }: ApplyResult): WaitTarget {
  const { type, object: manifest, directives } = step;
  // One that is skipped has no run to follow, and its old log would look like a new one.
  const task = step.task && (runs(step) || directives.run !== 'on-change' || directives.method === 'create');
  return { type, object, manifest, directives, written: action !== 'unchanged', task };
}

/** Stops the run unless every subject has passed. */
export function requirePassed(
  { settings }: Session,
  subjects: readonly WaitTarget[],
  judgements: readonly (Judgement | undefined)[],
): void {
  const verdicts = subjects.map((_, i) => judgements[i]?.verdict);
  if (verdicts.some((verdict) => verdict !== 'ready' && verdict !== 'unverified')) throw new Halted();
  const unverified = subjects.flatMap(({ object }, i) => {
    const { verdict, message } = judgements[i] ?? {};
    return verdict === 'unverified'
      ? { resource: refOf(object), message: `unverified, which --require-verified forbids: ${message}` }
      : [];
  });
  if (settings.requireVerified && unverified.length > 0) throw new DavitError(unverified);
}

export async function judge(session: Session, phase: Phase, subjects: WaitTarget[]): Promise<void> {
  requirePassed(session, subjects, await session.waiter.waitForHealth(phase, subjects));
}
