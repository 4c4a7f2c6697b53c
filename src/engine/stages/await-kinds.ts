import { formatDuration } from '../../model/duration.js';
import { DavitError, TimeoutError } from '../../model/errors.js';
import { refKey } from '../../model/object.js';
import { apiVersionOf } from '../../model/resource-type.js';
import { poll } from '../../model/time.js';
import { explainUnknownKind, type Kinds, typeOf } from '../../plan/kinds.js';
import { withType } from '../../plan/late-kinds.js';
import type { AwaitKindsStage, Change } from '../../plan/plan.js';
import { discoverKinds } from '../../snapshot/cluster-info.js';
import type { ExecutionContext } from '../context.js';
import { record } from './record.js';

/** Waits until the cluster serves the kinds of these changes, and journals the type that each turns out to have. */
export async function awaitKinds(context: ExecutionContext, stage: AwaitKindsStage): Promise<void> {
  const { settings, signal, emit } = context;
  const { phase, changes } = stage;
  const servedType = ({ object }: Change, kinds: Kinds) => object && typeOf(object, kinds);
  const timeoutMs = Math.max(...changes.map(({ directives }) => directives.timeoutMs ?? settings.globalTimeoutMs));
  const announced = new Set<Change>();

  async function check(isLast: boolean): Promise<Kinds | undefined> {
    const kinds = await discoverKinds(context);
    const missing = changes.filter((change) => !servedType(change, kinds));
    if (missing.length === 0) return kinds;
    if (isLast) {
      const after = `after ${formatDuration(timeoutMs)}`;
      throw new TimeoutError(
        missing.flatMap(({ ref, object, source }) =>
          object ? { ...source, resource: ref, message: `${after}, ${explainUnknownKind(object, kinds)}` } : [],
        ),
      );
    }
    for (const change of missing.filter((change) => !announced.has(change))) {
      announced.add(change);
      const message = `waiting for the cluster to serve its kind in ${apiVersionOf(change.type)}`;
      emit({ type: 'progress', phase, resource: change.ref, state: 'waiting', message });
    }
    return undefined;
  }
  const kinds = await poll(check, { signal, timeoutMs, intervalMs: 200, maxIntervalMs: 1000 });

  for (const guessed of changes) {
    const type = kinds && servedType(guessed, kinds);
    if (announced.has(guessed))
      emit({ type: 'progress', phase, resource: guessed.ref, state: 'done', message: 'its kind is served' });
    if (type) await resolve(context, stage, guessed, withType(guessed, type));
  }
}

async function resolve(
  context: ExecutionContext,
  { phase, inventory }: AwaitKindsStage,
  guessed: Change,
  change: Change,
) {
  const { ref: resource, source, type } = guessed;
  if (change.type.namespaced !== type.namespaced && !inventory) {
    const advice = type.namespaced
      ? 'cluster-scoped. Pass --inventory NAME, or use "davit global-deploy"'
      : 'namespaced. Deploy it with "davit deploy"';
    throw new DavitError([{ ...source, resource, message: `its kind turns out to be ${advice}.` }]);
  }
  context.journal.append({ type: 'kind-served', planned: resource, change });
  if (!inventory || refKey(change.ref) === refKey(resource)) return;
  context.journal.append({
    type: 'planned',
    resource: { ...change.ref, phase, action: 'not-attempted', ...source },
    change,
  });
  await record(context, { type: 'record', inventory, add: [change.ref], remove: [resource] });
}
