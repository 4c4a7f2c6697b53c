// The reads that show who else needs an object, and what it owns.
import { reviewSelf } from '../kube/self-review.js';
import { uniqueBy } from '../model/collections.js';
import { DavitError } from '../model/errors.js';
import { dig, digString } from '../model/json.js';
import { groupKind, groupOf, type KubeObject } from '../model/object.js';
import { isCustomResource, TYPES } from '../model/resource-type.js';
import { namespaceNameOf } from '../plan/graph/aliases.js';
import { ADMISSION, GATEWAY, RBAC, referencesOf } from '../plan/graph/references.js';
import type { Kinds } from '../plan/kinds.js';
import { type Caller, foundIn, type Listing, type RelatedSnapshot } from '../plan/snapshot.js';
import { listEveryKind } from './owned.js';
import type { Reader } from './reader.js';

const INGRESS = { group: 'networking.k8s.io', kind: 'Ingress' };
const NAME_SECRETS = [INGRESS, { group: GATEWAY, kind: 'Gateway' }, { group: '', kind: 'ServiceAccount' }];
const NAME_SERVICES = [
  INGRESS,
  { group: GATEWAY, kind: 'HTTPRoute' },
  { group: 'apiregistration.k8s.io', kind: 'APIService' },
  ...['Mutating', 'Validating'].map((kind) => ({ group: ADMISSION, kind: `${kind}WebhookConfiguration` })),
];
const BINDINGS = ['RoleBinding', 'ClusterRoleBinding'].map((kind) => ({ group: RBAC, kind }));

const isRbac = ({ apiVersion }: KubeObject) => groupOf(apiVersion) === RBAC;

/** Lists the kinds other than workloads that may name these objects, in the namespaces of each. */
export function listReferrers(
  reader: Reader,
  kinds: Kinds,
  deleted: readonly KubeObject[],
  home: string,
): Promise<Listing[]> {
  const wanted = deleted.flatMap((object) => {
    const { namespace = home, finalizers } = object.metadata;
    const referrers = [
      ...(groupKind(object) === 'Secret' || isCustomResource(object) ? NAME_SECRETS : []),
      ...(groupKind(object) === 'Service' ? NAME_SERVICES : []),
      // They also show which workload may be an operator.
      ...(isRbac(object) || finalizers?.length ? BINDINGS : []),
    ];
    // A ClusterRole may be bound anywhere, but the account may be allowed to look only at home.
    const namespaces = groupKind(object) === `ClusterRole.${RBAC}` ? [home, ''] : [namespace];
    return referrers
      .flatMap((kind) => kinds.find(kind) ?? [])
      .flatMap((type) => (type.namespaced ? namespaces : ['']).map((namespace) => ({ type, namespace })));
  });
  const distinct = uniqueBy(wanted, ({ type, namespace }) => `${groupKind(type)}/${namespace}`);
  return Promise.all(distinct.map(({ type, namespace }) => reader.list(type, namespace)));
}

/**
 * The metadata of what these objects may own. An operator may have made objects of any kind, and for a cluster-scoped
 * resource in any of the set's namespaces.
 */
export async function readDependents(
  reader: Reader,
  kinds: Kinds,
  deleted: readonly KubeObject[],
  namespacesOfSet: readonly string[],
): Promise<Pick<RelatedSnapshot, 'owned' | 'ownedUnknownIn'>> {
  const namespacesOf = ({ metadata }: KubeObject) => metadata.namespace ?? namespacesOfSet;
  const operated = new Set(deleted.filter(isCustomResource).flatMap(namespacesOf));
  const listIn = (namespace: string) =>
    operated.has(namespace)
      ? listEveryKind(reader, kinds, { namespace, selector: {} })
      : Promise.all([TYPES.configMap, TYPES.secret].map((type) => reader.listMetadata(type, namespace)));
  const listings = (await Promise.all([...new Set(deleted.flatMap(namespacesOf))].map(listIn))).flat();
  return {
    owned: foundIn(listings)
      .map(({ object }) => object)
      .filter(
        (object) =>
          object.metadata.ownerReferences?.length ||
          referencesOf(object).some(({ relation }) => relation === 'belongs'),
      ),
    ownedUnknownIn: listings.flatMap((listing) =>
      listing.state === 'unreadable' && groupKind(listing.type) === 'Secret'
        ? { namespace: listing.namespace, forbidden: listing.forbidden }
        : [],
    ),
  };
}

/** Who the server takes this deploy for, if one of these objects could matter to that and the server will say. */
export async function readCaller(
  { cluster, signal, notice }: Reader,
  deleted: readonly KubeObject[],
): Promise<Caller | undefined> {
  const mayMatter = (object: KubeObject) =>
    isRbac(object) ||
    isCustomResource(object) ||
    ['ServiceAccount', 'Secret'].includes(groupKind(object)) ||
    namespaceNameOf(object);
  if (!deleted.some(mayMatter)) return undefined;
  try {
    const user = dig(await reviewSelf(cluster, signal), 'status', 'userInfo');
    const groups = dig(user, 'groups');
    return { username: digString(user, 'username') ?? '', groups: Array.isArray(groups) ? groups.map(String) : [] };
  } catch (error) {
    signal.throwIfAborted();
    if (!(error instanceof DavitError)) throw error;
    notice('debug', `The server did not say who this deploy runs as: ${error.message}`);
    return undefined;
  }
}
