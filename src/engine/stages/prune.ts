import pLimit from 'p-limit';
import { messageOf } from '../../model/errors.js';
import { refKey, refOf } from '../../model/object.js';
import { OWNING_INVENTORY } from '../../model/stored-keys.js';
import type { PermittedPrune } from '../../plan/guards/prune.js';
import { deleteWaves } from '../../plan/order/delete-order.js';
import type { Prune, PruneStage } from '../../plan/plan.js';
import { type ExecutionContext, isStale } from '../context.js';
import { deleteObject } from '../delete-gate.js';
import { Halted } from '../run.js';
import { confirm } from './confirm.js';
import { guardAgain } from './guard-again.js';
import { awaitGone, mayLinger, reportPruned, reportSkipped, type Sent } from './prune-outcome.js';

/** What a prune stage has done so far. */
interface Progress {
  /** The objects that are neither deleted nor known to be gone. Those that are skipped have been reported. */
  prunes: readonly Prune[];
  /** The UIDs of all that is being deleted along with something else. */
  leaving: Set<string | undefined>;
  /** Deleted objects that nothing waits for, and that may not be gone yet. */
  lingering: Set<Sent>;
}

/** Deletes the objects that have left the set, each before the objects that it needs. */
export async function prune(context: ExecutionContext, stage: PruneStage): Promise<void> {
  const progress: Progress = { prunes: stage.prunes, leaving: new Set(), lingering: new Set() };
  const reported = new Set<string>();
  const report = (prunes: readonly Prune[]) => {
    for (const { object, skip } of prunes) {
      const resource = refOf(object);
      if (!skip || reported.has(refKey(resource))) continue;
      reported.add(refKey(resource));
      reportSkipped(context, object, skip);
      if (object.metadata.annotations?.[OWNING_INVENTORY] !== stage.guards.inventoryId)
        context.journal.append({ type: 'released', resource });
    }
  };

  try {
    for (let round = 0; progress.prunes.some(({ skip }) => !skip); round++) {
      if (round > 0 && stage.look) await confirm(context, stage.look);
      await pruneUntilStale(context, stage, progress, report);
    }
    report(progress.prunes);
  } finally {
    await awaitGone(context, [...progress.lingering], report, stage.guards);
  }
}

/** Deletes wave after wave, until a wait has outdated what the guards saw. */
async function pruneUntilStale(
  context: ExecutionContext,
  stage: PruneStage,
  progress: Progress,
  report: (prunes: readonly Prune[]) => void,
): Promise<void> {
  const { prunes, graph } = await guardAgain(
    context,
    stage.guards,
    context.plan.changes,
    progress.prunes,
    progress.leaving,
  );
  report(prunes);
  const rest = new Set<Prune>(prunes);
  const waves = deleteWaves(
    prunes.filter(({ permit }) => permit),
    graph,
  );
  const limit = pLimit(context.settings.concurrency);

  for (const wave of waves) {
    const isAwaited = ({ awaited }: Sent) => awaited !== undefined && wave !== waves.at(-1);
    const outcomes = await limit.map(wave, async (deletion) => {
      if (!(await send(context, deletion.prune))) return [];
      rest.delete(deletion.prune);
      if (mayLinger(deletion.prune.object) || deletion.prune.permit?.propagation) progress.lingering.add(deletion);
      else reportPruned(context, deletion.prune.object);
      return [deletion];
    });
    const sent = outcomes.flat();
    const awaited = sent.filter((deletion) => isAwaited(deletion) && progress.lingering.delete(deletion));

    const waitBegan = performance.now();
    const stuck = await awaitGone(context, awaited, report, stage.guards);
    // An object that could not be deleted may be using those of the later waves.
    if (sent.length < wave.length) throw new Halted();
    for (const { prune } of sent) {
      const isStuck = stuck.some(({ object }) => object.metadata.uid === prune.object.metadata.uid);
      for (const { metadata } of isStuck ? [] : [prune.object, ...graph.deletedWith(prune.object)])
        progress.leaving.add(metadata.uid);
    }
    for (const prune of stuck) rest.add(prune);
    if (stuck.length > 0 || isStale(context, waitBegan)) break;
  }
  progress.prunes = [...rest];
}

async function send({ cluster, signal, emit }: ExecutionContext, { object, permit }: PermittedPrune): Promise<boolean> {
  try {
    await deleteObject(cluster, permit, { signal });
    return true;
  } catch (error) {
    signal.throwIfAborted();
    const message = `could not be deleted: ${messageOf(error)}`;
    emit({ type: 'action', phase: 'prune', resource: refOf(object), action: 'failed', reason: 'PruneFailed', message });
    return false;
  }
}
