import pLimit from 'p-limit';
import { groupBy } from '../../model/collections.js';
import { messageOf } from '../../model/errors.js';
import { refKey, refOf } from '../../model/object.js';
import type { DeletePermit } from '../../model/permit.js';
import { matchesSelector } from '../../model/selector.js';
import { OWNING_INVENTORY } from '../../model/stored-keys.js';
import { permitPrunes } from '../../plan/guards/prune.js';
import { dependencyDepth } from '../../plan/placement.js';
import type { Prune, PruneStage } from '../../plan/plan.js';
import { discoverKinds } from '../../snapshot/cluster-info.js';
import { createReader, readObjects } from '../../snapshot/reader.js';
import { readRelated } from '../../snapshot/related.js';
import type { ExecutionContext } from '../context.js';
import { deleteObject } from '../delete-gate.js';
import { Halted } from '../run.js';

/** Deletes the objects that have left the set, each before the objects that it uses. */
export async function prune(context: ExecutionContext, stage: PruneStage): Promise<void> {
  const { journal, emit } = context;
  const { phase, guards } = stage;
  const prunes = await guardAgain(context, stage);

  for (const { object, skip } of prunes) {
    if (!skip) continue;
    const resource = refOf(object);
    emit({ type: 'action', phase, resource, action: 'prune-skipped', reason: skip.guard, message: skip.message });
    if (object.metadata.annotations?.[OWNING_INVENTORY] !== guards.inventoryId)
      journal.append({ type: 'released', resource });
  }

  const permitted = prunes
    .flatMap(({ object, permit }) => (permit ? { permit, depth: dependencyDepth(object) } : []))
    .sort((a, b) => b.depth - a.depth);
  const limit = pLimit(context.settings.concurrency);
  for (const group of groupBy(permitted, ({ depth }) => depth).values()) {
    const deleted = await limit.map(group, ({ permit }) => pruneOne(context, permit));
    // An object that could not be deleted may be using those of the later groups.
    if (deleted.includes(false)) throw new Halted();
  }
}

/** The rollout took time, so the guards run again on a fresh read. They can skip more than the plan does, never less. */
async function guardAgain(
  context: ExecutionContext,
  { prunes, guards }: PruneStage,
): Promise<readonly (Prune & { permit?: DeletePermit })[]> {
  if (prunes.every(({ skip }) => skip)) return prunes;
  const reader = createReader(context);
  const kinds = context.kinds ?? (await discoverKinds(context));
  const [related, objects] = await Promise.all([
    readRelated(
      reader,
      kinds,
      prunes.map(({ object }) => object),
      guards,
    ),
    readObjects(
      reader,
      prunes.map(({ type, object }) => ({ type, ref: refOf(object) })),
    ),
  ]);

  const remaining = prunes.flatMap((planned) => {
    const resource = refOf(planned.object);
    const object = objects.get(refKey(resource));
    if (!object) context.journal.append({ type: 'released', resource });
    const isSame = object && object.metadata.uid === planned.object.metadata.uid;
    return isSame && matchesSelector(object, guards.selector) ? { ...planned, object } : [];
  });
  return permitPrunes(remaining, { ...guards, changes: context.plan.changes, related });
}

async function pruneOne({ cluster, journal, signal, emit }: ExecutionContext, permit: DeletePermit): Promise<boolean> {
  const resource = permit.ref;
  try {
    await deleteObject(cluster, permit, { signal });
  } catch (error) {
    signal.throwIfAborted();
    const message = `could not be deleted: ${messageOf(error)}`;
    emit({ type: 'action', phase: 'prune', resource, action: 'failed', reason: 'PruneFailed', message });
    return false;
  }
  journal.append({ type: 'released', resource });
  emit({ type: 'action', phase: 'prune', resource, action: 'pruned' });
  return true;
}
