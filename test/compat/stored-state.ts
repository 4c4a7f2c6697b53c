// Saves the objects that a deploy left in the cluster, and restores them in another namespace.
import { createHash } from 'node:crypto';
import { openApi, pathOf } from '../support/api.js';
import { afterTest } from '../support/cleanup.js';
import { davit, exits } from '../support/davit.js';
import { isWriteOfSet } from '../support/gates.js';
import { actionsOf } from '../support/outcomes.js';
import { faultProxy } from '../support/proxy.js';
import { sandbox, toYaml } from '../support/sandbox.js';
import { until } from '../support/until.js';

const CLUSTER_ROLES = '/apis/rbac.authorization.k8s.io/v1/clusterroles';
const KINDS = 'configmaps,secrets,serviceaccounts,services,deployments,jobs,pods,leases';
const FROM_KUBERNETES = ['ConfigMap/kube-root-ca.crt', 'ServiceAccount/default'];

export const refOf = ({ kind, metadata }) => `${kind}/${metadata.name}`;
const hash = (text) => createHash('sha256').update(text).digest('hex').slice(0, 16);

function replaceAll(value, pairs) {
  return JSON.parse(pairs.reduce((text, [from, to]) => text.replaceAll(from, to), JSON.stringify(value)));
}

function collectionOf({ kind, metadata }) {
  return kind === 'ClusterRole' ? CLUSTER_ROLES : pathOf(metadata.namespace, kind.toLowerCase());
}

/** A new namespace for one set. Recordings hold placeholders for its name, and for the hashes made from that name. */
export async function placeForSet() {
  const [box, request] = await Promise.all([sandbox(), openApi()]);
  const { namespace } = box;
  const placeholders = [
    ['{{set}}', namespace],
    ['{{selector-hash}}', hash(`set=${namespace}`)],
    ['{{inventory-hash}}', hash(`${namespace}/inventory`)],
  ];
  const globalLease = pathOf('default', `lease/davit-global-${hash(`set=${namespace}`)}`);
  const globalHistory = pathOf('default', `configmap/davit-history-global-${hash(`set=${namespace}`)}`);
  const clusterRoles = `${CLUSTER_ROLES}?labelSelector=set%3D${namespace}`;
  afterTest(() => Promise.all([clusterRoles, globalLease, globalHistory].map((path) => request('DELETE', path))));

  return {
    ...box,
    request,
    fillIn: (value) => replaceAll(value, placeholders),
    withPlaceholders: (value) =>
      replaceAll(
        value,
        placeholders.map((pair) => pair.toReversed()),
      ),
    /** The keys of the releases that the set's history has. */
    async releases() {
      const [inside, global] = await Promise.all([box.records('configmaps'), request('GET', globalHistory)]);
      return [...inside, global ?? []].flat().flatMap(({ data }) => Object.keys(data).filter((key) => key !== 'set'));
    },
    async objects() {
      const [inside, roles, lease] = await Promise.all([
        box.list(KINDS),
        request('GET', clusterRoles),
        request('GET', globalLease),
      ]);
      return [
        ...inside.filter((object) => !FROM_KUBERNETES.includes(refOf(object))),
        ...roles.items.map((item) => ({ apiVersion: roles.apiVersion, kind: 'ClusterRole', ...item })),
        ...(lease ? [lease] : []),
      ];
    },
  };
}

/** Deploys with the built CLI. Returns each object's action, and the writes other than the lock's and the history's. */
export async function deploySet(place, { command, flags, manifests }, decide = undefined) {
  const proxy = await faultProxy({ decide });
  const target = command === 'deploy' ? [place.namespace, place.context] : [place.context];
  const args = [command, ...target, '-f', '-', '--output', 'json', ...place.fillIn(flags)];
  const run = exits(0, await davit(args, { input: toYaml(place.fillIn(manifests)), env: proxy.env }));
  const writes = proxy.requests.filter(isWriteOfSet);
  return place.withPlaceholders({
    actions: actionsOf(run),
    writes: writes.map(({ method, path }) => `${method} ${path}`).sort(),
  });
}

/** The set with only its first manifest. */
export function shrunk({ command, flags, manifests }) {
  return { command, flags: [...flags, '--allow-mass-prune'], manifests: manifests.slice(0, 1) };
}

/** Creates recorded objects, with their status and managedFields. An owner has to come before its dependents. */
export async function restore(place, objects) {
  const uids = [];
  for (const recorded of objects) {
    const object = replaceAll(place.fillIn(recorded), uids);
    const { metadata } = await place.request('POST', collectionOf(object), creatable(object));
    uids.push([object.metadata.uid, metadata.uid]);

    const path = `${collectionOf(object)}/${metadata.name}`;
    // A controller may write in between, and then the PUT conflicts.
    const update = (suffix, change) =>
      until(async () => place.request('PUT', path + suffix, change(await place.request('GET', path))));
    if (['Job', 'Pod'].includes(object.kind)) await update('/status', (live) => ({ ...live, status: object.status }));
    // An empty list would leave the entries of the create in place.
    const { managedFields = [{}] } = object.metadata;
    await update('', (live) => ({ ...live, metadata: { ...live.metadata, managedFields } }));
  }
}

/** Without the fields that the server assigns. Jobs and Pods are hidden from their controllers, so none runs again. */
function creatable(object) {
  const { status, ...copy } = structuredClone(object);
  const { metadata, spec } = copy;
  for (const field of ['uid', 'resourceVersion', 'creationTimestamp', 'managedFields']) delete metadata[field];
  if (copy.kind === 'Service') Object.assign(spec, { clusterIP: undefined, clusterIPs: undefined });
  if (copy.kind === 'Pod') Object.assign(spec, { nodeName: undefined, schedulerName: 'none' });
  if (copy.kind === 'Job') {
    Object.assign(spec, { selector: undefined, managedBy: 'example.com/none' });
    for (const key of ['controller-uid', 'batch.kubernetes.io/controller-uid'])
      delete spec.template.metadata.labels[key];
  }
  return copy;
}
