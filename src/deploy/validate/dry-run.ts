import { ApiError, hasStatus } from '../../kube/errors.js';
import { describeRef } from '../../model/object.js';
import type { Written } from '../../model/write.js';
import { blockerOf } from '../../plan/deferral.js';
import { type Kinds, typeOf } from '../../plan/kinds.js';
import type { Step } from '../../plan/step.js';
import type { Session } from '../session.js';

/** What the server makes of a step, without storing it. */
export type Trial = { step: Step } & ({ preview: Written } | { deferred: string } | { error: unknown });

/** Tries each step that may need a write. */
export function dryRun(session: Session, steps: readonly Step[], kinds: Kinds): Promise<Trial[]> {
  const pending = steps.filter(({ intent }) => intent !== 'keep');
  return Promise.all(pending.map((step) => tryStep(session, step, pending, kinds)));
}

async function tryStep(session: Session, step: Step, pending: readonly Step[], kinds: Kinds): Promise<Trial> {
  if (!typeOf(step.object, kinds)) return { step, deferred: 'its CRD is yet to be written' };
  try {
    const preview = await session.writer.preview(
      step.intent === 'rerun' ? { ...step.write, method: 'replace-force' } : step.write,
    );
    return { step, preview };
  } catch (error) {
    session.signal.throwIfAborted();
    const deferred = error instanceof ApiError ? excuseFor(error, step, pending) : undefined;
    return deferred ? { step, deferred } : { step, error };
  }
}

function excuseFor(error: ApiError, step: Step, pending: readonly Step[]): string | undefined {
  const blocker = blockerOf(step, error, pending);
  if (blocker) return `it depends on ${describeRef(blocker.ref)}, which is yet to be written`;
  if (/does not support dry.?run/.test(error.message)) return 'an admission webhook does not support dry runs';
  if (!hasStatus(error, 403)) return undefined;
  if (error.message.includes('serviceaccount "default" not found'))
    return 'its namespace has no default ServiceAccount yet';
  // The object that it replaces still counts against the quota, and so do the old pods that postdeploy waits out.
  const replaces = step.intent === 'rerun' || step.write.method === 'replace-force' || step.phase === 'postdeploy';
  return replaces && error.message.includes('exceeded quota') ? 'the quota may have room by then' : undefined;
}
