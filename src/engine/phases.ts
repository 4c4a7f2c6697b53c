import type { Phase } from '../model/events.js';
import { refKey, refOf } from '../model/object.js';
import { deletesFirst } from '../plan/change.js';
import type { Kinds } from '../plan/kinds.js';
import type { WritePhase } from '../plan/placement.js';
import { type Plan, wavesOf } from '../plan/plan.js';
import type { WaitTarget } from '../wait/waiter.js';
import { requirePassed, subjectOf } from './judging.js';
import { prune } from './prune.js';
import { restoreReplicas } from './rescale.js';
import { withFreshBaseline } from './rollback.js';
import { Halted } from './run.js';
import type { Session } from './session.js';
import { stopSidecars } from './tasks.js';
import type { ApplyResult, Writing } from './writing.js';

/** A validated plan, and what it takes to carry it out. */
export interface ExecutionContext {
  session: Session;
  plan: Plan;
  kinds: Kinds;
  writing: Writing;
}

export async function carryOut(deployment: ExecutionContext, phase: Phase): Promise<void> {
  const { session, writing } = deployment;
  const rolledOut = () => writing.done().filter(({ step }) => step.judgedIn === 'rollout');
  switch (phase) {
    case 'predeploy':
    case 'create-replace':
    case 'apply':
      return writeWaves(deployment, phase);
    case 'rollout':
      return follow(deployment, phase, rolledOut());
    case 'postdeploy':
      await session.waiter.drained(phase, oldVersion(deployment));
      return writeWaves(deployment, phase);
    case 'prune': {
      const rescaled = await restoreReplicas(session, writing, await prune(deployment));
      const { verifyResult, pruneEarly } = session.settings;
      const isJudgedLater = ({ step }: ApplyResult) => pruneEarly && step.judgedIn === 'rollout';
      return follow(deployment, phase, verifyResult ? rescaled.filter((it) => !isJudgedLater(it)) : []);
    }
    default:
      throw new Error(`a plan has no ${phase} phase`);
  }
}

/** All that may still have pods on their way out: what was written, and what has been deleted. */
function oldVersion({ session, plan, writing }: ExecutionContext): WaitTarget[] {
  const written = writing.done().filter(({ step }) => !step.task);
  const pruned = new Set(
    session.ledger
      .entries()
      .filter(({ action }) => action === 'pruned')
      .map(refKey),
  );
  const deleted = [
    ...plan.prunes.filter(({ object }) => pruned.has(refKey(refOf(object)))),
    ...written.flatMap(({ step }) =>
      step.write.live && deletesFirst(step) ? { type: step.type, object: step.write.live } : [],
    ),
  ];
  const gone = { directives: {}, written: false, task: false, pendingDeletion: plan.doomed };
  return [...written.map(subjectOf), ...deleted.map(({ type, object }) => ({ type, object, ...gone }))];
}

async function writeWaves(deployment: ExecutionContext, phase: WritePhase): Promise<void> {
  const { session, plan, writing } = deployment;
  for (const wave of wavesOf(plan, phase)) {
    const done = await writing.write(await withFreshBaseline(session, wave));
    const complete = done.length === wave.length;
    // A task that did start is followed to its end even if its neighbour could not be written.
    await follow(
      deployment,
      phase,
      done.filter(({ step }) => step.judgedIn === phase && (complete || step.task)),
    );
    if (!complete) throw new Halted();
  }
}

async function follow({ session, plan }: ExecutionContext, phase: Phase, done: ApplyResult[]): Promise<void> {
  if (done.length === 0) return;
  const subjects = done.map((it) => ({ ...subjectOf(it), pendingDeletion: plan.doomed }));
  const judgements = await session.waiter.waitForHealth(phase, subjects);
  await Promise.all(subjects.map((subject, i) => stopSidecars(session, subject, subject.directives, judgements[i])));
  requirePassed(session, subjects, judgements);
}
