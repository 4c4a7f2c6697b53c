// A delete only starts a deletion. An object is reported as pruned once it is known to be gone.
import pLimit from 'p-limit';
import { pollOnChanges } from '../../kube/poll-on-changes.js';
import { DavitError } from '../../model/errors.js';
import { groupKind, type KubeObject, refOf } from '../../model/object.js';
import { isCustomResource } from '../../model/resource-type.js';
import { namespaceNameOf } from '../../plan/graph/aliases.js';
import { stillTerminating } from '../../plan/guards/terminating.js';
import { isCrd } from '../../plan/kinds.js';
import type { Deletion } from '../../plan/order/delete-order.js';
import type { GuardOptions, Prune, Skip } from '../../plan/plan.js';
import type { ExecutionContext } from '../context.js';

export type Sent = Deletion<Prune>;

const BRIEF_WAIT_MS = 10_000;
/** Its controller pauses for five seconds before it even begins. */
const NAMESPACE_WAIT_MS = 60_000;

/** Whether the object may outlast the response to its delete. */
export function mayLinger(object: KubeObject): boolean {
  const isSlowKind = ['Pod', 'Namespace'].includes(groupKind(object)) || isCrd(object);
  return isSlowKind || isCustomResource(object) || Boolean(object.metadata.finalizers?.length);
}

/** Waits for deleted objects to be gone, and reports each. Returns those that are still terminating. */
export async function awaitGone(
  context: ExecutionContext,
  deletions: readonly Sent[],
  reportStuck: (prunes: readonly Prune[]) => void,
  { untilGone }: Pick<GuardOptions, 'untilGone'>,
): Promise<Prune[]> {
  const { cluster, settings, signal, emit } = context;
  const limit = pLimit(settings.concurrency);

  const waits = deletions.map(async ({ prune, awaited }): Promise<Prune[]> => {
    const resource = refOf(prune.object);
    let latest = prune.object;
    let said: string | undefined;
    async function isGone(): Promise<true | undefined> {
      const live = await limit(() => cluster.get(prune.type, resource, { signal }));
      if (!live || live.metadata.uid !== prune.object.metadata.uid) return true;
      latest = live;
      const { message } = stillTerminating(live);
      if (message !== said) emit({ type: 'progress', phase: 'prune', resource, state: 'waiting', message });
      said = message;
      return undefined;
    }

    const briefMs = namespaceNameOf(prune.object) ? NAMESPACE_WAIT_MS : BRIEF_WAIT_MS;
    const timeoutMs = Math.min(
      settings.globalTimeoutMs,
      untilGone || awaited === 'fully' ? Number.POSITIVE_INFINITY : briefMs,
    );
    let skip: Skip;
    try {
      const pace = { timeoutMs, intervalMs: 25, maxIntervalMs: 1000 };
      if (await pollOnChanges(context, [{ type: prune.type, ...resource }], isGone, pace)) {
        reportPruned(context, prune.object);
        return [];
      }
      skip = stillTerminating(latest);
    } catch (error) {
      if (!signal.aborted && !(error instanceof DavitError)) throw error;
      skip = { guard: 'Terminating', message: 'it was deleted, but davit could not see whether it is gone' };
    }
    const stuck = [{ type: prune.type, object: latest, skip }];
    reportStuck(stuck);
    return stuck;
  });
  const stuck = (await Promise.all(waits)).flat();
  signal.throwIfAborted();
  return stuck;
}

export function reportPruned({ journal, emit }: ExecutionContext, object: KubeObject): void {
  const resource = refOf(object);
  journal.append({ type: 'released', resource });
  emit({ type: 'action', phase: 'prune', resource, action: 'pruned' });
}

export function reportSkipped({ emit }: ExecutionContext, object: KubeObject, { guard, message }: Skip): void {
  emit({ type: 'action', phase: 'prune', resource: refOf(object), action: 'prune-skipped', reason: guard, message });
}
