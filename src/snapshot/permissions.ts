import type { Session } from '../engine/session.js';
import { hasStatus } from '../kube/errors.js';
import { groupBy } from '../model/collections.js';
import { DavitError, messageOf } from '../model/errors.js';
import { dig } from '../model/json.js';
import { groupKind } from '../model/object.js';
import { gapProblems, type Permission } from '../plan/access.js';

/** Those of the needs that the account is denied. Access reviews, unlike rule reviews, know every authorizer. */
export async function findGaps(session: Session, needs: readonly Permission[]): Promise<Permission[]> {
  const alike = groupBy(needs, ({ verb, type, namespace }) => `${verb} ${groupKind(type)} ${namespace}`);
  const gaps = [...alike.values()].map(async ([first, ...others]) => {
    if (!first || !(await isDenied(session, { ...first, name: '' }))) return [];
    // A Role may allow the verb on named objects alone.
    for (const need of [first, ...others]) if (await isDenied(session, need)) return [need];
    return [];
  });
  return (await Promise.all(gaps)).flat();
}

/** The work's result. If it is forbidden, the error gives the rules for those of the needs that are denied. */
export async function namingGaps<T>(session: Session, needs: readonly Permission[], work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    const gaps = hasStatus(error, 403) ? await findGaps(session, needs) : [];
    throw gaps.length > 0 ? new DavitError(gapProblems(gaps)) : error;
  }
}

async function isDenied(
  { cluster, signal, notice }: Session,
  { verb, type, namespace, name }: Permission,
): Promise<boolean> {
  const body = {
    apiVersion: 'authorization.k8s.io/v1',
    kind: 'SelfSubjectAccessReview',
    spec: { resourceAttributes: { verb, group: type.group, resource: type.plural, namespace, name } },
  };
  try {
    const review = await cluster.query('/apis/authorization.k8s.io/v1/selfsubjectaccessreviews', { body, signal });
    return dig(review, 'status', 'allowed') === false;
  } catch (error) {
    signal.throwIfAborted();
    notice('debug', `Permissions could not be checked beforehand: ${messageOf(error)}`);
    return false;
  }
}
