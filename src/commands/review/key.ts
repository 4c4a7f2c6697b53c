// The key of a plan's digests. It is made from a UID in the cluster, and from DAVIT_PLAN_KEY if that is set.
import { homeNamespaceOf, type Session } from '../../engine/session.js';
import { DavitError } from '../../model/errors.js';
import type { Anchor, KeyRecipe, ReviewedPlan } from '../../model/fingerprint.js';
import { describeRef } from '../../model/object.js';
import { randomSuffix } from '../../model/random.js';
import { digestWith } from '../../plan/review/digests.js';
import type { Keying } from '../../plan/review/fingerprint.js';
import { KEY_VARIABLE } from '../../plan/review/remarks.js';
import { findAnchor, readAnchor } from '../../snapshot/anchor.js';

export async function newKey(session: Session): Promise<Keying> {
  const home = homeNamespaceOf(session);
  const found = await findAnchor(session, home);
  if (!found) {
    throw new DavitError(
      `--save-plan has to identify the cluster. Allow this account to get ConfigMap/kube-root-ca.crt in the namespace "${home}", or in "kube-system" if that does not exist yet.`,
    );
  }
  return keyFrom(session, { anchor: found.anchor, salt: randomSuffix(16) }, found.uid, session.host.env[KEY_VARIABLE]);
}

/** Throws unless this is the cluster that the plan was made for. */
export async function keyOf(session: Session, { file, fingerprint: { key, context } }: ReviewedPlan): Promise<Keying> {
  const refuse = (message: string) => new DavitError([{ file, message }]);
  const anchor = describeAnchor(key.anchor);
  const found = await readAnchor(session, key.anchor);
  if (found === 'forbidden')
    throw refuse(`this plan identifies its cluster by ${anchor}, which this account may not get. Allow that.`);

  const passphrase = key.check === undefined ? undefined : session.host.env[KEY_VARIABLE];
  const keying = found === 'absent' ? undefined : keyFrom(session, key, found.uid, passphrase);
  if (keying?.key.cluster !== key.cluster) {
    throw refuse(
      `this plan was made for another cluster (through the context "${context}"), or ${anchor} has been deleted since. Check the context, or save a new plan.`,
    );
  }
  if (keying.key.check === key.check) return keying;
  throw refuse(
    `this plan was saved with ${KEY_VARIABLE}, which ${passphrase ? 'has another value' : 'is not set'} here. Set it as it was for the diff.`,
  );
}

function keyFrom(
  { masker }: Session,
  { anchor, salt }: Pick<KeyRecipe, 'anchor' | 'salt'>,
  uid: string,
  passphrase = '',
): Keying {
  const digest = digestWith(salt, uid, passphrase);
  const key = {
    anchor,
    salt,
    cluster: digestWith(salt, uid)('cluster'),
    ...(passphrase && { check: digest('check') }),
  };
  return { key, digest, mask: masker.maskText };
}

function describeAnchor(anchor: Anchor): string {
  return describeRef(anchor) + (anchor.namespace && ` in the namespace "${anchor.namespace}"`);
}
