// The operations that do not write a manifest. They always use the API directly, never kubectl.
import type { Connection } from '../kube/cluster.js';
import { DavitError } from '../model/errors.js';
import { jsonEqual } from '../model/json.js';
import { type KubeObject, refOf } from '../model/object.js';
import { TASK_OUTCOME } from '../model/stored-keys.js';
import type { CreateUnmanaged, HandOver, Patch, StopSidecars, Undo, Written } from '../model/write.js';
import { podSpecOf } from '../workloads/pod-spec.js';
import { isJob } from '../workloads/task-ending.js';
import { hasEnded, taskStateOf } from '../workloads/tasks.js';
import { guardedBy } from './client-side.js';
import { builtInSchema } from './merge/client-side.js';
import { handedOver, helmClaimOf } from './merge/helm.js';
import { CLIENT_SIDE_MANAGER, ROLLBACK_MANAGER } from './merge/managers.js';
import { mergePatch } from './merge/patch.js';
import { undoPatch } from './merge/undo.js';
import { isEmpty } from './merge/values.js';
import { retryOnConflict } from './retry.js';

export function createUnmanaged({ cluster, signal }: Connection, { type, object }: CreateUnmanaged): Promise<Written> {
  return retryOnConflict(async (again) => {
    const existing = again ? await cluster.get(type, refOf(object), { signal }) : undefined;
    return { action: 'created', object: existing ?? (await cluster.create(type, object, { signal })) };
  }, signal);
}

export async function sendPatch({ cluster, signal }: Connection, { type, live, patch }: Patch): Promise<Written> {
  const object = await retryOnConflict(() => cluster.patch(type, refOf(live), 'strategic', patch, { signal }), signal);
  return { action: 'configured', object };
}

export function handOver({ cluster, signal }: Connection, { type, live, origin, owner }: HandOver): Promise<Written> {
  const ref = refOf(live);
  return retryOnConflict(async () => {
    const current = await cluster.get(type, ref, { signal });
    // It has been deleted, or someone else has claimed it since the plan.
    if (!current || current.metadata.uid !== live.metadata.uid || !jsonEqual(helmClaimOf(current), helmClaimOf(live)))
      return { action: 'unchanged', object: live };
    const patch = guardedBy(current, mergePatch(current, handedOver(current, origin, builtInSchema(type), owner)));
    const options = { fieldManager: CLIENT_SIDE_MANAGER, signal };
    return { action: 'configured', object: await cluster.patch(type, ref, 'merge', patch, options) };
  }, signal);
}

export async function undo({ cluster, signal }: Connection, { type, before, after }: Undo): Promise<Written> {
  const ref = refOf(after);
  const options = { fieldManager: ROLLBACK_MANAGER, signal };
  const written = await retryOnConflict(async (): Promise<Written> => {
    const live = await cluster.get(type, ref, { signal });
    if (!live) throw new DavitError('someone else deleted it. Deploy the earlier release to create it again.');
    const patch = undoPatch(before, after, live);
    if (!patch) {
      const advice = podSpecOf(live) ? '. Check its ConfigMaps and Secrets, which may have been restored' : '';
      const skipped = `someone else changed it during the rollback, so it was not rolled back${advice}`;
      return { action: 'unchanged', object: live, skipped };
    }
    const object = isEmpty(patch) ? live : await cluster.patch(type, ref, 'merge', guardedBy(live, patch), options);
    return { action: 'configured', object };
  }, signal);

  // The patch became the manager of the fields that it restored, which would conflict with other tools' applies.
  // If davit is stopped before this second patch, its next apply takes those fields back.
  const { managedFields } = before.metadata;
  if (managedFields && !written.skipped) {
    await retryOnConflict(() => cluster.patch(type, ref, 'merge', { metadata: { managedFields } }, options), signal);
  }
  return written;
}

/** A Pod gets a deadline that has already passed. A Job would count that as a failure and retry, so it is suspended. */
export function stopSidecars({ cluster, signal }: Connection, { type, task, outcome }: StopSidecars): Promise<Written> {
  const patch = {
    metadata: { annotations: { [TASK_OUTCOME]: outcome } },
    spec: isJob(task) ? { suspend: true } : { activeDeadlineSeconds: 1 },
  };
  return retryOnConflict(async () => {
    const live = await cluster.get(type, refOf(task), { signal });
    if (!live || live.metadata.uid !== task.metadata.uid || hasEndedByItself(live)) {
      return { action: 'unchanged', object: task };
    }
    const object = await cluster.patch(type, refOf(task), 'merge', guardedBy(live, patch), { signal });
    return { action: 'configured', object };
  }, signal);
}

function hasEndedByItself(task: KubeObject): boolean {
  return hasEnded(taskStateOf({ ...task, metadata: { ...task.metadata, annotations: {} } }, []));
}
