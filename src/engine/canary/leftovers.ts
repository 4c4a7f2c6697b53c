import { messageOf } from '../../model/errors.js';
import { describeRef, refOf } from '../../model/object.js';
import { setIdOf } from '../../model/scope.js';
import { listSome } from '../../model/text.js';
import { isTwinKind } from '../../plan/canary/choose.js';
import { temporaryGuard } from '../../plan/guards/own-objects.js';
import type { LiveObject } from '../../plan/plan.js';
import { deleteObject } from '../delete-gate.js';
import type { Session } from '../session.js';
import { awaitPodsStopping } from './pods.js';

/** Deletes what an earlier canary has left. Only a deploy that needs their names fails if they stay. */
export async function removeLeftovers(session: Session, leftovers: readonly LiveObject[]): Promise<void> {
  const { cluster, settings, signal, waiter, notice } = session;
  const names = listSome(leftovers.map(({ object }) => describeRef(refOf(object))));
  notice('info', `Removing what the canary of an earlier deploy has left: ${names}.`);
  const isInTheWay = ({ object }: LiveObject) => settings.canary !== undefined && isTwinKind(object);
  const remove = async (live: LiveObject) => {
    try {
      await deleteObject(cluster, temporaryGuard(live, setIdOf(settings.scope)), { signal });
      return [live.object];
    } catch (error) {
      if (signal.aborted || isInTheWay(live)) throw error;
      notice('warning', { resource: refOf(live.object), message: `it could not be removed: ${messageOf(error)}` });
      return [];
    }
  };
  const removed = (await Promise.all(leftovers.map(remove))).flat();

  const what = 'the earlier canary to be deleted';
  await Promise.all(
    leftovers.filter(isInTheWay).map(({ type, object }) => waiter.until('validate', type, object, { what })),
  );
  await awaitPodsStopping(session, removed);
}
