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
  const objects = leftovers.map(({ object }) => object);
  const names = listSome(objects.map((object) => describeRef(refOf(object))));
  notice('info', `Removing what the canary of an earlier deploy has left: ${names}.`);
  const remove = (live: LiveObject) => deleteObject(cluster, temporaryGuard(live, setIdOf(settings.scope)), { signal });
  const failure = (await Promise.allSettled(leftovers.map(remove))).find((outcome) => outcome.status === 'rejected');
  signal.throwIfAborted();
  if (failure && settings.canary) throw failure.reason;
  if (failure) return notice('warning', `Not all of the earlier canary could be removed: ${messageOf(failure.reason)}`);

  const twins = settings.canary ? leftovers.filter(({ object }) => isTwinKind(refOf(object))) : [];
  const what = 'the earlier canary to be deleted';
  await Promise.all(twins.map(({ type, object }) => waiter.until('validate', type, object, { what })));
  await awaitPodsStopping(session, objects);
}
