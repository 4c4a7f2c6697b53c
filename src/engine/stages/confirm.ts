import { refKey } from '../../model/object.js';
import type { ConfirmStage } from '../../plan/plan.js';
import { createReader } from '../../snapshot/reader.js';
import { type ExecutionContext, isStale } from '../context.js';
import { appliedObjects } from '../journal.js';
import { Halted } from '../run.js';

export async function confirm(context: ExecutionContext, { phase, resources }: ConfirmStage): Promise<void> {
  const applied = appliedObjects(context.journal.entries);
  const stale = resources
    .flatMap((ref) => applied.get(refKey(ref)) ?? [])
    .filter(({ observedAt }) => isStale(context, observedAt))
    .map(({ change: { type, ref }, object }) => ({ type, ref, uid: object.metadata.uid }));
  const lookups = await createReader(context).lookUp(stale, { metadataOnly: true });

  // These objects have passed already, so one that cannot be read now does not fail the deploy.
  const deleted = stale.filter(({ ref, uid }) => {
    const lookup = lookups[refKey(ref)];
    if (lookup?.state !== 'found') return lookup?.state === 'absent';
    return lookup.object.metadata.deletionTimestamp || lookup.object.metadata.uid !== uid;
  });
  for (const { ref: resource } of deleted) {
    const message = 'someone deleted it during the deploy';
    const explanation = { hint: 'Find out what deleted it, then deploy again.', events: [], logs: [] };
    context.emit({ type: 'verdict', phase, resource, verdict: 'failed', reason: 'Deleted', message, explanation });
  }
  if (deleted.length > 0) throw new Halted();
}
