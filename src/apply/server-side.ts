import { ApiError, hasStatus, isAdmissionDenial } from '../kube/errors.js';
import type { KubeObject } from '../model/object.js';
import { type Attempt, addressOf } from './attempt.js';
import { guardedBy } from './client-side.js';
import { conflictError, conflictsIn, contestedError, isScaleConflict } from './conflicts.js';
import { withStoredRevision } from './knative.js';
import { mergePatch } from './merge/patch.js';
import { serverSideBody, serverSideTarget, type Takeover, takeoverOf } from './merge/server-side.js';

export async function applyServerSide(attempt: Attempt): Promise<KubeObject> {
  const { cluster, write, fieldManager, dryRun, signal } = attempt;
  const { live } = write;
  const body = await withStoredRevision(serverSideBody(write, attempt.schema), live, (service) =>
    send({ ...attempt, dryRun: true, forceConflicts: true }, service),
  );
  const takeover = live && takeoverOf(write, live, fieldManager);

  if (takeover) {
    if (takeover.contested.length > 0 && !attempt.forceConflicts) throw contestedError(live, takeover);
    // This also runs before a real write: a rejected apply must not leave the object without last-applied.
    const predicted = await dryRunTakeover(attempt, body, live, takeover);
    if (dryRun) return predicted;
    const patch = guardedBy(live, mergePatch(live, takeover.object));
    await cluster.patch(write.type, addressOf(write), 'merge', patch, { fieldManager, signal });
  }

  const resourceVersion = takeover || attempt.fresh || dryRun ? undefined : live?.metadata.resourceVersion;
  try {
    const stored = await (attempt.delegate?.('server-side', body) ??
      send(attempt, { ...body, metadata: { ...body.metadata, resourceVersion } }));
    if (!attempt.fresh && !takeover && takeoverOf(write, stored, fieldManager)) throw outdated();
    return stored;
  } catch (error) {
    const conflicts = conflictsIn(error);
    if (conflicts.length === 0) throw error;
    // An object that has appeared since the plan may only need its fields to be taken over.
    throw live || attempt.fresh ? conflictError(conflicts) : outdated();
  }
}

function outdated(): ApiError {
  return new ApiError(409, 'Conflict', 'it was applied client-side while this deploy ran');
}

async function send({ cluster, write, fieldManager, forceConflicts, dryRun, signal }: Attempt, body: KubeObject) {
  const apply = (force: boolean) =>
    cluster.patch(write.type, addressOf(write), 'apply', body, { fieldManager, force, dryRun, signal });
  try {
    return await apply(forceConflicts);
  } catch (error) {
    const conflicts = conflictsIn(error);
    if (write.takesReplicas && conflicts.length > 0 && conflicts.every(isScaleConflict)) return apply(true);
    throw error;
  }
}

/**
 * Predicts the result of the takeover and the apply together, which takes two dry runs. One of the apply finds the
 * conflicts. One of its simulated result, without the dropped fields, validates that and fills in the defaults.
 */
async function dryRunTakeover(attempt: Attempt, body: KubeObject, live: KubeObject, takeover: Takeover) {
  const { cluster, write, fieldManager, signal } = attempt;
  const target = serverSideTarget(body, takeover.object, fieldManager);
  const options = { fieldManager, dryRun: true, signal };
  const [conflicts, predicted] = await Promise.allSettled([
    send({ ...attempt, dryRun: true }, body).catch((error: unknown) => {
      const all = conflictsIn(error);
      const real = all
        .filter(({ manager, subresource }) => subresource || !takeover.from.includes(manager))
        .filter((conflict) => !(write.takesReplicas && isScaleConflict(conflict)));
      if (real.length > 0) throw conflictError(real);
      // Until the takeover, dropped fields remain and may be invalid next to new ones.
      if (all.length === 0 && !hasStatus(error, 400, 403, 422)) throw error;
    }),
    cluster.patch(write.type, addressOf(write), 'merge', mergePatch(live, target), options),
  ]);
  for (const outcome of [predicted, conflicts]) {
    if (outcome.status === 'rejected' && (attempt.serverValidation || !isAdmissionDenial(outcome.reason)))
      throw outcome.reason;
  }
  return predicted.status === 'fulfilled' ? predicted.value : target;
}
