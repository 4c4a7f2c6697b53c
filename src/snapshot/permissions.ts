import { hasStatus } from '../kube/errors.js';
import { groupBy } from '../model/collections.js';
import { DavitError, messageOf } from '../model/errors.js';
import { dig } from '../model/json.js';
import { groupKind } from '../model/object.js';
import { permissionProblems } from '../plan/permissions.js';
import type { Permission } from '../plan/snapshot.js';
import type { ReadContext } from './reader.js';

/** Which of these the account lacks. It uses access reviews because, unlike rule reviews, they ask every authorizer. */
export async function missingPermissions(context: ReadContext, required: readonly Permission[]): Promise<Permission[]> {
  const groups = groupBy(required, ({ verb, type, namespace }) => `${verb} ${groupKind(type)} ${namespace}`);
  const missing = [...groups.values()].map(async ([first, ...others]) => {
    if (!first || !(await isDenied(context, { ...first, name: '' }))) return [];
    // A Role may allow the verb only on named objects.
    for (const permission of [first, ...others]) if (await isDenied(context, permission)) return [permission];
    return [];
  });
  return (await Promise.all(missing)).flat();
}

export function isForbidden(error: unknown): boolean {
  return hasStatus(error, 403);
}

/** Awaits the work. If that is forbidden, the error lists the rules for whichever of these permissions are missing. */
export async function explainForbidden<T>(
  context: ReadContext,
  required: readonly Permission[],
  work: Promise<T>,
): Promise<T> {
  try {
    return await work;
  } catch (error) {
    const missing = isForbidden(error) ? await missingPermissions(context, required) : [];
    throw missing.length > 0 ? new DavitError(permissionProblems(missing)) : error;
  }
}

async function isDenied({ cluster, signal, notice }: ReadContext, { verb, type, namespace, name }: Permission) {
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
