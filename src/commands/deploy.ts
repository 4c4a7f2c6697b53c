import type { Host } from '../engine/host.js';
import { amendInventory } from '../engine/inventory.js';
import { NO_LOCK, takeLock } from '../engine/lock/lock.js';
import { carryOut, type ExecutionContext } from '../engine/phases.js';
import { rollBack } from '../engine/rollback.js';
import { Halted, inPhase, type Run, runCommand } from '../engine/run.js';
import { awaitUnfinishedTask } from '../engine/tasks.js';
import { startWriting } from '../engine/writing.js';
import { DavitError } from '../model/errors.js';
import type { Phase, ResultEvent } from '../model/events.js';
import { refKey } from '../model/object.js';
import type { DeployOptions } from '../options/options.js';
import { outlineOf, type Plan } from '../plan/plan.js';
import { discoverKinds, type Loaded, load } from '../snapshot/load.js';
import { validate } from '../snapshot/validate.js';

export function deploy(options: DeployOptions, host?: Host): Promise<ResultEvent> {
  return runCommand('deploy', options, deploySet, host);
}

export function globalDeploy(
  options: Omit<DeployOptions, 'namespace' | 'inventory'>,
  host?: Host,
): Promise<ResultEvent> {
  return runCommand('global-deploy', { ...options, namespace: '' }, deploySet, host);
}

async function deploySet(run: Run): Promise<void> {
  const { namespaceLabels, ...deployment } = await inPhase(run, 'validate', async () => prepare(await load(run)));
  const { plan } = deployment;
  const phases = outlineOf(plan, run.settings);
  run.emit({ type: 'plan', phases, namespaceLabels });

  await amendInventory(deployment, { add: plan.steps.map(({ ref }) => ref) });
  for (const { phase } of phases) await runPhase(deployment, phase);
  await amendInventory(deployment, { drop: plan.gone });
}

/** Ends with the lock held, no earlier task running, and a plan that was made after both. */
async function prepare(loaded: Loaded): Promise<ExecutionContext & Pick<Loaded, 'namespaceLabels'>> {
  const { session, newNamespace, namespaceLabels } = loaded;
  let lock = NO_LOCK;
  const writing = startWriting(session, () => lock.mayWrite());

  // Input that is known to be bad takes no lock. This finds the rest of its problems, and throws.
  if (loaded.problems.length > 0) await validate(loaded);
  if (newNamespace) {
    const draft = await validate(loaded);
    openLedger(session, draft);
    const step = draft.steps.filter(({ ref }) => refKey(ref) === refKey(newNamespace.ref));
    if ((await writing.write(step)).length === 0) throw new Halted();
  }

  lock = await takeLock(session);
  // After a wait, the cluster may serve kinds that it did not before.
  let kinds = lock.queued ? await discoverKinds(session) : loaded.kinds;
  const makePlan = () => validate({ ...loaded, kinds, newNamespace: undefined });
  let plan = await makePlan();
  while (plan.leftovers.length > 0) {
    await Promise.all(plan.leftovers.map((task) => awaitUnfinishedTask(session, task)));
    kinds = await discoverKinds(session);
    plan = await makePlan();
  }
  openLedger(session, plan);
  // Also with nothing to write, this deploy now stands for the set, and supersedes those that started before it.
  await lock.mayWrite();
  return { session, plan, kinds, writing, namespaceLabels };
}

function openLedger({ ledger }: Run, { steps }: Plan): void {
  for (const { ref, phase, manifest } of steps)
    ledger.open({ ...ref, phase, action: 'not-attempted', ...manifest.source });
}

async function runPhase(deployment: ExecutionContext, phase: Phase): Promise<void> {
  const { session } = deployment;
  try {
    await inPhase(session, phase, () => carryOut(deployment, phase));
  } catch (error) {
    // By the time of pruning, the new version is known to work.
    const undo = session.settings.rollbackOnFailure && phase !== 'prune' && !session.signal.aborted;
    const problems = undo ? await rollBack(deployment) : [];
    if (error instanceof DavitError) error.problems.push(...problems);
    throw error;
  }
}
