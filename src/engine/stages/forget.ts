import { hasStatus } from '../../kube/errors.js';
import { TimeoutError } from '../../model/errors.js';
import { type KubeObject, type ObjectRef, refOf } from '../../model/object.js';
import { TYPES } from '../../model/resource-type.js';
import { setIdOf } from '../../model/scope.js';
import { leftIn } from '../../plan/delete.js';
import { homeNamespaceGuard } from '../../plan/guards/home-namespace.js';
import { inventoryGuard } from '../../plan/guards/own-objects.js';
import type { ForgetStage, Prune } from '../../plan/plan.js';
import { listedParts } from '../../releases/history.js';
import { readHistory } from '../../releases/read.js';
import { discoverKinds } from '../../snapshot/cluster-info.js';
import { readContents } from '../../snapshot/contents.js';
import { createReader } from '../../snapshot/reader.js';
import type { ExecutionContext } from '../context.js';
import { deleteObject } from '../delete-gate.js';
import { recordedInventory } from '../journal.js';
import { removeRecords } from '../releases/store.js';
import { commandFor } from '../releases/way-back.js';
import { resultOf } from '../result.js';
import { awaitGone, reportPruned, reportSkipped } from './prune-outcome.js';

/** The history goes last, so that a `delete` that has stopped before its end still finds its set. */
export async function forget(context: ExecutionContext, stage: ForgetStage): Promise<void> {
  const { cluster, journal, signal } = context;
  requireAllGone(context);
  const { resources } = resultOf(journal.entries);
  const inventory = recordedInventory(journal.entries) ?? stage.inventory;
  const left = leftIn(inventory, resources);
  if (stage.namespace && (await deleteNamespace(context, stage, stage.namespace, left))) {
    requireAllGone(context);
    for (const record of [inventory?.configMap, stage.history]) if (record) reportPruned(context, record);
    return;
  }

  if (inventory?.configMap && left.length === 0) {
    await deleteObject(cluster, inventoryGuard(inventory), { signal });
    reportPruned(context, inventory.configMap);
  }
  if (stage.history) await deleteHistory(context, stage);
  if (resultOf(journal.entries).resources.some(({ reason }) => reason === 'Data') && !stage.guards.pruneData)
    context.notice('info', `To delete the data too, run: ${commandFor(context, 'delete', '--yes', '--prune-data')}`);
}

function requireAllGone({ journal }: ExecutionContext): void {
  const stuck = resultOf(journal.entries).resources.filter(({ reason }) => reason === 'Terminating');
  if (stuck.length === 0) return;
  const problems = stuck.map(({ group, kind, namespace, name, message }) => ({
    resource: { group, kind, namespace, name },
    message: `${message}. Run this command again once it is gone.`,
  }));
  throw new TimeoutError(problems);
}

/** Returns whether the delete was sent. The guard runs again, on what the namespace holds now. */
async function deleteNamespace(
  context: ExecutionContext,
  { guards, claimPrefixes }: ForgetStage,
  planned: Prune,
  left: readonly ObjectRef[],
): Promise<boolean> {
  const { cluster, settings, signal } = context;
  const skipping = (object: KubeObject, { skip }: Pick<Prune, 'skip'>) => {
    if (skip) reportSkipped(context, object, skip);
    return skip !== undefined;
  };
  if (skipping(planned.object, planned)) return false;

  const kinds = await discoverKinds(context);
  const [object, read] = await Promise.all([
    cluster.get(planned.type, refOf(planned.object), { signal }),
    readContents(createReader(context), kinds, [planned.object]),
  ]);
  const uid = planned.object.metadata.uid ?? '';
  if (object?.metadata.uid !== uid) return false;
  const home = {
    setId: setIdOf(settings.scope),
    kinds,
    guards,
    claimPrefixes,
    left,
    contents: read?.[uid] ?? 'unknown',
  };
  const decision = homeNamespaceGuard(object, home);
  if (skipping(object, decision)) return false;

  await deleteObject(cluster, decision.permit, { signal });
  context.lock?.abandon();
  const reportStuck = (stuck: readonly Prune[]) => {
    for (const prune of stuck) skipping(prune.object, prune);
  };
  await awaitGone(context, [{ prune: planned }], reportStuck, guards);
  return true;
}

async function deleteHistory(context: ExecutionContext, { guards }: ForgetStage): Promise<void> {
  const history = await readHistory(context, {
    namespace: guards.homeNamespace,
    setId: setIdOf(context.settings.scope),
  });
  await context.lock?.check();
  // The ConfigMap owns them, so Kubernetes deletes those that this account may not.
  await removeRecords(context, TYPES.secret, listedParts(history)).catch((error: unknown) => {
    if (!hasStatus(error, 403)) throw error;
  });
  if (!history.configMap) return;
  await removeRecords(context, TYPES.configMap, [history.configMap]);
  reportPruned(context, history.configMap);
}
