import type { Session } from '../engine/session.js';
import { ApiError, hasStatus } from '../kube/errors.js';
import { DavitError } from '../model/errors.js';
import { describeRef } from '../model/object.js';
import type { Written } from '../model/write.js';
import type { Change } from '../plan/change.js';
import { blockerOf } from '../plan/deferral.js';
import { type Kinds, typeOf } from '../plan/kinds.js';
import { compareOrder } from '../plan/placement.js';
import type { Plan } from '../plan/plan.js';

type Outcome = { preview: Written } | { deferred: string } | { error: unknown };

/** What the server makes of a step, without storing it. */
export type DryRunResult = { step: Change } & Outcome;

/** Tries each step that may need a write. */
export function dryRun(
  session: Session,
  { steps, leftovers }: Pick<Plan, 'steps' | 'leftovers'>,
  kinds: Kinds,
): Promise<DryRunResult[]> {
  const pending = steps.filter(({ intent }) => intent !== 'keep');

  async function tryStep(step: Change): Promise<Outcome> {
    if (!typeOf(step.object, kinds)) return { deferred: 'its CRD is yet to be written' };
    try {
      return {
        preview: await session.writer.preview(
          step.intent === 'rerun' ? { ...step.write, method: 'replace-force' } : step.write,
        ),
      };
    } catch (error) {
      session.signal.throwIfAborted();
      return error instanceof ApiError ? weigh(error, step, pending, leftovers.length > 0) : { error };
    }
  }
  return Promise.all(pending.map(async (step) => ({ step, ...(await tryStep(step)) })));
}

/** Whether a refusal says that the real write will fail too. */
function weigh(error: ApiError, step: Change, pending: readonly Change[], hasLeftovers: boolean): Outcome {
  const blocker = blockerOf(step, error, pending);
  if (blocker) {
    const needed = describeRef(blocker.ref);
    if (compareOrder(blocker, step) <= 0) return { deferred: `it depends on ${needed}, which is yet to be written` };
    return {
      error: new DavitError(
        `${error.message}. ${needed} is written after it: order them with davit/phase and davit/weight.`,
      ),
    };
  }
  if (/does not support dry.?run/.test(error.message))
    return { deferred: 'an admission webhook does not support dry runs' };
  if (!hasStatus(error, 403)) return { error };
  if (error.message.includes('serviceaccount "default" not found'))
    return { deferred: 'its namespace has no default ServiceAccount yet' };
  // Earlier tasks, the object that it replaces, and the old pods that postdeploy waits out all still count.
  const frees =
    hasLeftovers || step.intent === 'rerun' || step.write.method === 'replace-force' || step.phase === 'postdeploy';
  return frees && error.message.includes('exceeded quota')
    ? { deferred: 'the quota may have room by then' }
    : { error };
}
