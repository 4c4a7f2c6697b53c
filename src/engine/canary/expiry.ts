// Makes the cluster remove a canary whose deploy has been killed. A Job owns the temporary objects, and the deploy keeps
// raising that Job's deadline.
import { hasStatus, isAdmissionDenial } from '../../kube/errors.js';
import { clauseOf, DavitError, messageOf } from '../../model/errors.js';
import { dig } from '../../model/json.js';
import { type KubeObject, type OwnerReference, refOf } from '../../model/object.js';
import { EXPIRY_SECONDS } from '../../plan/canary/objects.js';
import { noExpiry } from '../../plan/canary/remarks.js';
import type { Temporary } from '../../plan/canary/types.js';
import { temporaryObjects } from '../journal.js';
import type { Session } from '../session.js';
import { createTemporary } from './create.js';

const HEARTBEAT_MS = 15_000;

/** If the cluster does not allow it, the canary goes on with a warning. */
export async function arrangeExpiry(session: Session, expiry: Temporary): Promise<void> {
  const { journal, signal, notice } = session;
  // The wall clock, as for the lock: the monotonic one stops while the machine is suspended.
  const startedAt = Date.now();
  const extend = async (live: KubeObject) => {
    const activeDeadlineSeconds = EXPIRY_SECONDS + Math.ceil((Date.now() - startedAt) / 1000);
    const patch = { metadata: { uid: live.metadata.uid }, spec: { activeDeadlineSeconds } };
    return (await session.writer.write({ method: 'patch', type: expiry.type, live, patch })).object;
  };

  const { namespace } = refOf(expiry.object);
  const unowned = temporaryObjects(journal.entries).filter(({ object }) => object.metadata.namespace === namespace);
  const adopt = (owner: OwnerReference) =>
    unowned.map(({ type, object: live }) => {
      const patch = { metadata: { uid: live.metadata.uid, ownerReferences: [owner] } };
      return session.writer.write({ method: 'patch', type, live, patch });
    });

  let job: KubeObject;
  try {
    // Nothing may depend on a deadline that cannot be raised.
    job = await extend(await createTemporary(session, expiry));
    if (dig(job, 'spec', 'suspend') === true) throw new DavitError('the cluster has suspended its Job');
  } catch (error) {
    signal.throwIfAborted();
    const needs = hasStatus(error, 403) && !isAdmissionDenial(error) ? ' It needs create and patch on jobs.' : '';
    return notice('warning', noExpiry(clauseOf(error)) + needs);
  }
  const { uid = '', name = '' } = job.metadata;
  const owner = { apiVersion: job.apiVersion, kind: job.kind, name, uid };
  journal.append({ type: 'expiry', namespace, owner });

  const isInUse = () => temporaryObjects(journal.entries).some(({ object }) => object.metadata.uid === uid);
  const timer = setInterval(() => {
    if (!isInUse()) return clearInterval(timer);
    extend(job).catch((error) => {
      if (signal.aborted || !isInUse()) return;
      notice('warning', `The canary's expiry could not be put off, so the cluster may remove it: ${messageOf(error)}`);
    });
  }, HEARTBEAT_MS);
  session.atEnd(() => clearInterval(timer));

  await Promise.all(adopt(owner)).catch((error: unknown) => {
    signal.throwIfAborted();
    notice('warning', `If davit is killed, the migration's copies stay until the next deploy: ${messageOf(error)}`);
  });
}
