import pLimit from 'p-limit';
import { hasStatus } from '../kube/errors.js';
import { DavitError, type Problem } from '../model/errors.js';
import type { Phase } from '../model/events.js';
import { refKey } from '../model/object.js';
import { sleep } from '../model/time.js';
import type { Written } from '../model/write.js';
import { type Change, runs } from '../plan/change.js';
import { refusalProblems } from '../snapshot/refusals.js';
import type { Session } from './session.js';
import { discard } from './tasks.js';

/** How long the server's caches get to learn of what a deferred step depends on. */
const CATCH_UP_MS = 5000;

export interface ApplyResult extends Written {
  step: Change;
}

/** Writes steps, and remembers what it wrote. */
export interface Writing {
  /** Writes them side by side. Those that fail are reported as events, and left out of the result. */
  write(steps: readonly Change[]): Promise<ApplyResult[]>;
  /** Likewise, for steps that have been written before. */
  rewrite(phase: Phase, steps: readonly Change[]): Promise<ApplyResult[]>;
  done(): ApplyResult[];
}

/** `mayWrite` is awaited before each step. The connection asks the lock by itself, but kubectl does not. */
export function startWriting(session: Session, mayWrite: () => Promise<void>): Writing {
  const { settings, signal, emit, ledger } = session;
  const done = new Map<string, ApplyResult>();
  const inFlight = new Set<Change>();
  // The queue is here, so that an interrupt can tell which writes had begun. kubectl gets a whole wave in one run.
  const limit = pLimit(settings.engine === 'kubectl' ? Number.POSITIVE_INFINITY : settings.concurrency);

  async function writeOne(step: Change, phase: Phase = step.phase): Promise<ApplyResult | undefined> {
    const { ref: resource, write } = step;
    try {
      const kept = step.intent === 'keep' && write.live && { action: 'unchanged' as const, object: write.live };
      const written = done.get(refKey(resource)) ?? (kept || (await limit(send, step)));
      const result = { action: written.action, object: written.object, step };
      done.set(refKey(resource), result);
      emit({ type: 'action', phase, resource, action: written.action });
      return result;
    } catch (error) {
      signal.throwIfAborted();
      const problems = refusalProblems(step.manifest, error);
      ledger.amend(resource, { line: problems[0]?.line });
      emit({
        type: 'action',
        phase,
        resource,
        action: 'failed',
        reason: 'WriteFailed',
        message: problems.map(({ message }) => message).join('\n'),
      });
      return undefined;
    }
  }

  async function send(step: Change): Promise<Written> {
    await mayWrite();
    signal.throwIfAborted();
    inFlight.add(step);
    try {
      return step.intent === 'rerun' ? await rerun(session, step) : await writePatiently(session, step, step.write);
    } finally {
      if (!signal.aborted) inFlight.delete(step);
    }
  }

  session.atEnd(() => {
    const message = 'the deploy stopped during its write, which may have taken effect';
    for (const { ref } of inFlight) ledger.amend(ref, { action: 'failed', reason: 'Interrupted', message });
    return stillRunning(session, done.values());
  });
  const write = async (steps: readonly Change[], phase?: Phase) =>
    (await Promise.all(steps.map((step) => writeOne(step, phase)))).flatMap((result) => result ?? []);
  return {
    write,
    rewrite(phase, steps) {
      for (const { ref } of steps) done.delete(refKey(ref));
      return write(steps, phase);
    },
    done: () => [...done.values()],
  };
}

async function rerun(session: Session, step: Change): Promise<Written> {
  const { live, ...write } = step.write;
  if (live) await discard(session, step.phase, { type: step.type, object: live }, 'ended');
  const { object } = await writePatiently(
    session,
    step,
    write.method === 'replace-force' ? { ...write, method: 'create' } : write,
  );
  return { action: 'replaced', object };
}

async function writePatiently({ writer, signal }: Session, step: Change, write: Change['write']): Promise<Written> {
  const deadline = performance.now() + CATCH_UP_MS;
  for (;;) {
    try {
      const written = await writer.write(write);
      if (!runs(step) || written.action === 'created') return written;
      throw new DavitError(
        'someone else created an object of this name a moment ago, so the task did not run. Deploy again.',
      );
    } catch (error) {
      if (!step.deferred || !hasStatus(error, 400, 403, 404, 422) || performance.now() > deadline) throw error;
      await sleep(200, signal);
    }
  }
}

function stillRunning({ ledger }: Session, done: Iterable<ApplyResult>): Problem[] {
  const undecided = new Set(
    ledger
      .entries()
      .filter(({ verdict }) => !verdict)
      .map(refKey),
  );
  return [...done]
    .filter(({ step }) => runs(step) && step.judgedIn !== 'rollout' && undecided.has(refKey(step.ref)))
    .map(({ step }) => ({
      resource: step.ref,
      message: 'this task is still running. The next deploy waits for it to end.',
    }));
}
