import { rewriting } from '../apply/retry.js';
import { messageOf, type Problem } from '../model/errors.js';
import { describeRef, type KubeObject, refKey } from '../model/object.js';
import { listSome } from '../model/text.js';
import { type Change, runs } from '../plan/change.js';
import { undoOrder, undoPatch } from '../plan/undo.js';
import { createReads } from '../snapshot/reads.js';
import type { WaitTarget } from '../wait/waiter.js';
import type { ExecutionContext } from './phases.js';
import { Halted, inPhase } from './run.js';
import type { Session } from './session.js';
import type { ApplyResult } from './writing.js';

/** The steps with their live objects as they are now. What others changed since the plan is not this run's to undo. */
export async function withFreshBaseline(session: Session, steps: Change[]): Promise<Change[]> {
  if (!session.settings.rollbackOnFailure) return steps;
  const isUndoable = ({ intent, object }: Change) => intent === 'write' && undoOrder(object) !== undefined;
  const objects = await createReads(session).findOrThrow(steps.filter((step) => isUndoable(step) && step.write.live));
  return steps.map((step) => {
    const live = isUndoable(step) ? objects.get(refKey(step.ref)) : undefined;
    const isSame = live && live.metadata.uid === step.write.live?.metadata.uid;
    return isSame ? { ...step, write: { ...step.write, live } } : step;
  });
}

/** Puts back the configuration and workloads that this run changed. Returns what went wrong with that. */
export async function rollBack(deployment: ExecutionContext): Promise<Problem[]> {
  const { session, writing } = deployment;
  const changed = writing.done().filter(({ action }) => action !== 'unchanged');
  const undoable = changed.filter(({ step, object }) => step.write.live && undoOrder(object) !== undefined);
  if (changed.some(({ step }) => runs(step))) session.notice('warning', 'A rollback does not undo migrations.');
  const left = changed.filter(({ step, object }) => step.write.live && !step.task && undoOrder(object) === undefined);
  if (left.length > 0) {
    const names = listSome(left.map(({ step }) => describeRef(step.ref)));
    session.notice('warning', `Changed, and not rolled back: ${names}. Deploy the earlier release to put all back.`);
  }
  if (undoable.length === 0) {
    session.notice(
      'info',
      'There is nothing to roll back: this deploy changed no existing workload, ConfigMap or Secret.',
    );
    return [];
  }

  const problems: Problem[] = [];
  const fail = ({ step }: ApplyResult, cause: string) =>
    problems.push({ resource: step.ref, message: `the rollback failed: ${cause}` });
  await inPhase(session, 'rollback', async () => {
    for (const order of [0, 1]) {
      const wave = undoable.filter(({ object }) => undoOrder(object) === order);
      const results = await Promise.allSettled(wave.map((done) => putBack(deployment, done)));
      session.signal.throwIfAborted();
      const restored = wave.flatMap((done, i) => {
        const result = results[i];
        if (result?.status === 'fulfilled') return { done, subject: result.value };
        fail(done, messageOf(result?.reason));
        return [];
      });
      const judgements = await session.waiter.waitForHealth(
        'rollback',
        restored.map(({ subject }) => subject),
      );
      restored.forEach(({ done }, i) => {
        const { verdict, message = 'the wait ended before it was ready' } = judgements[i] ?? {};
        if (verdict !== 'ready' && verdict !== 'unverified') fail(done, message);
      });
    }
    if (problems.length > 0) throw new Halted();
  }).catch((error) => {
    if (problems.length === 0) throw error;
  });
  return problems;
}

async function putBack({ session }: ExecutionContext, { step, object: after }: ApplyResult): Promise<WaitTarget> {
  const { cluster, signal, emit, ledger } = session;
  const { type, ref, directives, write } = step;
  const before = write.live ?? after;
  // Sending a merge patch twice does what sending it once does, so a lost answer needs no check.
  const patch = async (body: Partial<KubeObject>) => {
    return rewriting(() => cluster.patch(type, ref, 'merge', body, { signal }), signal);
  };

  const object = await patch(undoPatch(before, after));
  // The patch made itself the manager of what it put back, and a later server-side apply would conflict with it.
  const { managedFields } = before.metadata;
  if (managedFields) await patch({ metadata: { managedFields } });

  ledger.amend(ref, { rolledBack: true });
  emit({ type: 'action', phase: 'rollback', resource: ref, action: 'configured' });
  return { type, object, directives, written: true, task: false };
}
