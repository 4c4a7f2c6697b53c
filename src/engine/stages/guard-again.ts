import { refKey, refOf } from '../../model/object.js';
import { matchesSelector } from '../../model/selector.js';
import { buildLiveGraph } from '../../plan/graph/live.js';
import { permitPrunes } from '../../plan/guards/prune.js';
import type { Change, GuardOptions, Prune } from '../../plan/plan.js';
import { discoverKinds } from '../../snapshot/cluster-info.js';
import { createReader, readObjects } from '../../snapshot/reader.js';
import { readRelated } from '../../snapshot/related.js';
import type { ExecutionContext } from '../context.js';

/**
 * Runs the guards on a fresh read, since time has passed. They can skip more than the plan does, never less. `leaving`
 * has the UIDs of all that is being deleted already.
 */
export async function guardAgain(
  context: ExecutionContext,
  guards: GuardOptions,
  changes: readonly Change[],
  prunes: readonly Prune[],
  leaving: ReadonlySet<string | undefined> = new Set(),
) {
  const reader = createReader(context);
  const kinds = context.kinds ?? (await discoverKinds(context));
  const [related, objects] = await Promise.all([
    readRelated(
      reader,
      kinds,
      prunes.map(({ object }) => object),
      { ...guards, changes },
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
  const graph = buildLiveGraph(related, changes, remaining);
  const users = related.objects.filter(({ metadata }) => !leaving.has(metadata.uid));
  return { graph, prunes: permitPrunes(remaining, { ...guards, changes, related, graph }, users) };
}
