// The changes that a deploy has to make before it can be planned in full.
import { listInResult } from '../../engine/announce.js';
import { runStage } from '../../engine/execute.js';
import { refKey } from '../../model/object.js';
import type { Resource } from '../../model/resource.js';
import { poll } from '../../model/time.js';
import { typesDefinedBy } from '../../plan/kinds.js';
import { isImpliedNamespace } from '../../plan/new-namespace.js';
import type { Change, Stage } from '../../plan/plan.js';
import { discoverKinds } from '../../snapshot/cluster-info.js';
import { contextOf } from './locked.js';
import type { Loaded } from './resolve.js';
import { validate } from './validate.js';

/** How long discovery may lag behind a CRD that is established. */
const DISCOVERY_LAG_MS = 10_000;

/** The lock lives in the target namespace, so that has to be created before the lock is taken. */
export async function createNamespace(loaded: Loaded, namespace: Resource): Promise<Loaded> {
  const isImplied = loaded.session.settings.createNamespace && isImpliedNamespace(namespace.object);
  await createFirst(loaded, [namespace], { isUnmanaged: isImplied });
  const resources = loaded.resources.filter((resource) => !isImplied || resource !== namespace);
  return { ...loaded, resources, newNamespace: undefined };
}

/** As Helm does, so that the chart finds them among its capabilities. Releases share them, so they belong to no set. */
export async function createCrds(loaded: Loaded, crds: readonly Resource[]): Promise<void> {
  const { session } = loaded;
  await createFirst(loaded, crds, { isUnmanaged: true, isAwaited: true });
  const types = crds.flatMap(({ object }) => typesDefinedBy(object));
  const areServed = async () => {
    const kinds = await discoverKinds(session);
    return types.every((type) => kinds.find(type)) || undefined;
  };
  await poll(areServed, { signal: session.signal, timeoutMs: DISCOVERY_LAG_MS, intervalMs: 100 });
}

/** It validates the whole input first, so that nothing is written for a deploy that would be refused. */
async function createFirst(
  loaded: Loaded,
  resources: readonly Resource[],
  { isUnmanaged, isAwaited }: { isUnmanaged: boolean; isAwaited?: boolean },
): Promise<void> {
  const validated = await validate(loaded);
  const context = contextOf(loaded, validated);
  const keys = new Set(resources.map(({ ref }) => refKey(ref)));
  const changes = validated.plan.changes
    .filter(({ ref }) => keys.has(refKey(ref)))
    .map((change): Change => {
      const { type, object } = change;
      return isUnmanaged ? { ...change, write: { method: 'create-unmanaged', type, object } } : change;
    });
  const phase = 'predeploy';
  const stages: Stage[] = [{ type: 'apply', phase, changes }];
  if (isAwaited) stages.push({ type: 'wait', phase, resources: changes.map(({ ref }) => ref) });
  // The rest of an input that is loaded again may turn out otherwise.
  listInResult(context, loaded.reload ? { changes, stages } : validated.plan);
  for (const stage of stages) await runStage(context, stage);
}
