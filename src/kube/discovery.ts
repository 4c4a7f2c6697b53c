import { dig, digObjects, digString, type Json, type JsonObject } from '../model/json.js';
import { apiVersionOf, isCustomGroup, type ResourceType } from '../model/resource-type.js';
import type { Discovery } from './cluster.js';
import { textsOf } from './config/entry.js';
import { ApiError } from './errors.js';
import type { Client } from './http/client.js';
import { notKubernetes } from './objects.js';

/** The kinds of one group version. `types` is missing if discovery failed for it. */
interface GroupVersion {
  group: string;
  version: string;
  types?: ResourceType[];
}

const ACCEPT = [
  'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList',
  'application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList',
  'application/json',
].join(',');

/** Every CRD lists its verbs in this order, and other servers sort theirs. Should that change, it only costs a request. */
const CRD_VERBS = 'delete,deletecollection,get,list,patch,create,update,watch';

export async function discover(client: Client, signal: AbortSignal): Promise<Discovery> {
  const roots = ['/api', '/apis'].map(async (path) => {
    const answer = await client.json({ path, accept: ACCEPT, signal }).catch((error) => {
      if (!(error instanceof ApiError) || error.status === 401) throw error;
      const message = `API discovery failed at ${path}: ${error.message}. Check the context's server and user.`;
      throw new ApiError(error.status, error.reason, message);
    });
    if (dig(answer, 'kind') === 'APIGroupDiscoveryList') return digObjects(answer, 'items').flatMap(aggregated);
    return Promise.all(legacyVersions(answer).map((served) => legacyTypes(client, path, served, signal)));
  });
  const served = (await Promise.all(roots)).flat();
  return {
    types: served.flatMap(({ types = [] }) => oneForEachKind(types).map(withOrigin)),
    unavailable: served.filter(({ types }) => !types).map(apiVersionOf),
  };
}

/**
 * Several resources can share a kind, as OpenShift's `processedtemplates` and `templates` do. kubectl takes the last.
 * One that cannot be read stores nothing, so it is taken only if there is no other.
 */
function oneForEachKind(types: ResourceType[]): ResourceType[] {
  const chosen = new Map<string, ResourceType>();
  for (const type of types) {
    if (type.verbs.includes('get') || !chosen.get(type.kind)?.verbs.includes('get')) chosen.set(type.kind, type);
  }
  return [...chosen.values()];
}

function withOrigin(type: ResourceType): ResourceType {
  return isCustomGroup(type.group) && type.verbs.join() !== CRD_VERBS ? { ...type, mayBeAggregated: true } : type;
}

function aggregated(item: JsonObject): GroupVersion[] {
  const group = digString(item, 'metadata', 'name') ?? '';
  return digObjects(item, 'versions').map((entry) => {
    const version = String(entry.version);
    if (entry.freshness === 'Stale') return { group, version };
    // A resource that has only subresources has no kind.
    const resources = digObjects(entry, 'resources').filter((resource) => dig(resource, 'responseKind', 'kind'));
    const types = resources.map((resource) => ({
      group,
      version,
      kind: String(dig(resource, 'responseKind', 'kind')),
      plural: String(resource.resource),
      namespaced: resource.scope === 'Namespaced',
      verbs: textsOf(resource, 'verbs'),
      hasStatus: digObjects(resource, 'subresources').some(({ subresource }) => subresource === 'status'),
    }));
    return { group, version, types };
  });
}

function legacyVersions(answer: Json): GroupVersion[] {
  if (dig(answer, 'kind') === 'APIVersions')
    return textsOf(answer, 'versions').map((version) => ({ group: '', version }));
  if (dig(answer, 'kind') !== 'APIGroupList') throw notKubernetes('a list of API groups');
  return digObjects(answer, 'groups').flatMap((group) => {
    const versions = [
      ...textsOf(group, 'preferredVersion', 'version'),
      ...digObjects(group, 'versions').map((v) => v.version),
    ];
    return [...new Set(versions)].map((version) => ({ group: String(group.name), version: String(version) }));
  });
}

async function legacyTypes(
  client: Client,
  root: string,
  served: GroupVersion,
  signal: AbortSignal,
): Promise<GroupVersion> {
  let resources: JsonObject[];
  try {
    resources = digObjects(await client.json({ path: `${root}/${apiVersionOf(served)}`, signal }), 'resources');
  } catch (error) {
    if (error instanceof ApiError && error.status !== 401) return served;
    throw error;
  }
  const types = resources
    .filter(({ name }) => !String(name).includes('/'))
    .map((resource) => ({
      ...served,
      kind: String(resource.kind),
      plural: String(resource.name),
      namespaced: resource.namespaced === true,
      verbs: textsOf(resource, 'verbs'),
      hasStatus: resources.some(({ name }) => name === `${resource.name}/status`),
    }));
  return { ...served, types };
}
