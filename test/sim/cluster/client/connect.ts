import { notServed, outdated } from '../api/refusals.js';
import { frozen, timestamp } from '../values.js';
import { createLogs } from './logs.js';
import { createTransport } from './transport.js';
import { listObjects, watchObjects } from './watch.js';

/** The Cluster of src/kube/cluster.ts. */
export function connect(cluster, { name: actor, intercept }) {
  const { api, store } = cluster;
  const transport = createTransport(cluster, intercept);
  const { request } = transport;
  let guard;

  function write(verb, { kind }, { namespace = '', name }, options, work) {
    const { signal, urgent, force, dryRun = false, fieldManager: manager = 'davit' } = options;
    const call = { verb, kind, namespace, name, dryRun };
    return request(call, signal, () => work({ actor, manager, dryRun, force }), urgent || dryRun ? undefined : guard);
  }

  return {
    context: 'sim',
    defaultNamespace: cluster.namespace,
    ...createLogs(cluster, transport),

    discover: ({ signal } = {}) =>
      request({ verb: 'discover' }, signal, () => ({ types: [...api.types.values()], unavailable: [] })),
    get: ({ kind, namespaced }, { namespace, name }, { signal } = {}) =>
      request({ verb: 'get', kind, namespace, name }, signal, () => store.get(kind, namespaced ? namespace : '', name)),
    list: (type, namespace, options = {}) =>
      request({ verb: 'list', kind: type.kind, namespace, labelSelector: options.labelSelector }, options.signal, () =>
        listObjects(cluster, type, namespace, options),
      ),
    watch: (type, namespace, handlers, options) => watchObjects(cluster, transport, type, namespace, handlers, options),
    lastVersion: ({ kind }, { metadata: { namespace, name, uid } }, { signal } = {}) =>
      request({ verb: 'watch', kind, namespace, name }, signal, () => store.lastVersion(uid)).catch(() =>
        signal?.throwIfAborted(),
      ),

    create(type, object, options = {}) {
      const body = frozen(object);
      return write('create', type, body.metadata, options, (writer) => api.create(body, writer));
    },
    replace(type, object, options = {}) {
      const body = frozen(object);
      return write('replace', type, body.metadata, options, (writer) => api.replace(body, writer));
    },
    patch(type, address, as, patch, options = {}) {
      const body = frozen(patch);
      return write('patch', type, address, options, (writer) => api.patch(type.kind, address, as, body, writer));
    },
    delete: (type, address, options) =>
      write('delete', type, address, options, ({ dryRun }) => {
        const { uid, resourceVersion, propagation = 'Background' } = options;
        const live = store.get(type.kind, type.namespaced ? address.namespace : '', address.name);
        if (live?.metadata.uid !== uid) return;
        if (resourceVersion && resourceVersion !== live.metadata.resourceVersion) {
          if (!live.metadata.deletionTimestamp) throw outdated(type, address.name);
        } else if (!dryRun) api.delete(live, actor, { propagation });
      }),
    guardWrites(given) {
      guard = given;
    },

    query: (path, { signal, body } = {}) =>
      request({ verb: 'query', kind: body?.kind, name: path }, signal, () => {
        if (path.endsWith('/selfsubjectaccessreviews')) return { ...body, status: { allowed: true } };
        if (!path.endsWith('/selfsubjectreviews')) throw notServed();
        return { ...body, metadata: { creationTimestamp: timestamp() }, status: { userInfo: { username: actor } } };
      }),

    close: transport.close,
  };
}
