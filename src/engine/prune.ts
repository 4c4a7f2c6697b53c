import pLimit from 'p-limit';
import { groupBy } from '../model/collections.js';
import { messageOf } from '../model/errors.js';
import { type KubeObject, type ObjectRef, refKey, refOf } from '../model/object.js';
import { matchesSelector } from '../model/selector.js';
import { OWNING_INVENTORY } from '../model/stored-keys.js';
import type { Kinds } from '../plan/kinds.js';
import { dependencyDepth } from '../plan/placement.js';
import type { Plan } from '../plan/plan.js';
import { guard, type Prune } from '../plan/prune/guards.js';
import { createReads } from '../snapshot/reads.js';
import { guardContext, readSurroundings } from '../snapshot/surroundings.js';
import { amendInventory } from './inventory.js';
import { Halted } from './run.js';
import type { Session } from './session.js';

interface Pruning {
  session: Session;
  plan: Plan;
  kinds: Kinds;
}

/** Deletes what the plan says has left the set, users before what they use, and gives what it deleted. */
export async function prune(pruning: Pruning): Promise<KubeObject[]> {
  const { session, plan } = pruning;
  const { cluster, emit, signal } = session;
  const { prunes, gone } = await reconsider(pruning);
  const report = (
    resource: ObjectRef,
    outcome: { action: 'pruned' | 'prune-skipped' | 'failed'; reason?: string; message?: string },
  ) => emit({ type: 'action', phase: 'prune', resource, ...outcome });

  for (const { object, spared } of prunes) {
    if (!spared) continue;
    report(refOf(object), { action: 'prune-skipped', reason: spared.guard, message: spared.message });
    if (object.metadata.annotations?.[OWNING_INVENTORY] !== plan.inventory?.id) gone.push(refOf(object));
  }

  const limit = pLimit(session.settings.concurrency);
  const remove = async ({ type, object }: Prune) => {
    const resource = refOf(object);
    try {
      await cluster.delete(type, resource, { uid: object.metadata.uid ?? '', signal });
      report(resource, { action: 'pruned' });
      gone.push(resource);
      return true;
    } catch (error) {
      signal.throwIfAborted();
      report(resource, {
        action: 'failed',
        reason: 'PruneFailed',
        message: `could not be deleted: ${messageOf(error)}`,
      });
      return false;
    }
  };

  const doomed = prunes
    .filter(({ spared }) => !spared)
    .sort((a, b) => dependencyDepth(b.object) - dependencyDepth(a.object));
  let complete = true;
  for (const wave of groupBy(doomed, ({ object }) => dependencyDepth(object)).values()) {
    complete = (await limit.map(wave, remove)).every(Boolean);
    // What comes later may be in use by what could not be deleted.
    if (!complete) break;
  }
  await amendInventory(pruning, { drop: gone });
  if (!complete) throw new Halted();
  return doomed.map(({ object }) => object);
}

/** The rollout took time, so the guards get a fresh look. It can spare more than the plan does, never less. */
async function reconsider({ session, plan, kinds }: Pruning): Promise<{ prunes: Prune[]; gone: ObjectRef[] }> {
  if (plan.prunes.every(({ spared }) => spared)) return { prunes: plan.prunes, gone: [] };
  const reads = createReads(session);
  const [around, objects] = await Promise.all([
    readSurroundings(
      session,
      reads,
      kinds,
      plan.prunes.map(({ object }) => object),
    ),
    reads.findOrThrow(plan.prunes.map(({ type, object }) => ({ type, ref: refOf(object) }))),
  ]);

  const gone: ObjectRef[] = [];
  const remaining = plan.prunes.flatMap((planned) => {
    const ref = refOf(planned.object);
    const object = objects.get(refKey(ref));
    if (!object) gone.push(ref);
    const same = object?.metadata.uid === planned.object.metadata.uid;
    return object && same && matchesSelector(object, session.settings.scope.selector) ? { ...planned, object } : [];
  });
  return { prunes: guard(remaining, guardContext(session, plan, around, false)), gone };
}
