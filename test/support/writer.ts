// A Writer on a namespace of the test's own.
import assert from 'node:assert/strict';
import { createWriter } from '../../src/apply/create-writer.js';
import { connect } from '../../src/kube/connect.js';
import { refOf } from '../../src/model/object.js';
import { apiVersionOf } from '../../src/model/resource-type.js';
import { afterTest } from './cleanup.js';
import { sandbox } from './sandbox.js';
import { until } from './until.js';

const REQUESTS = ['get', 'query', 'create', 'replace', 'patch', 'delete'];

/**
 * A sandbox with `write` and `preview`, which take a manifest and `Write` fields and read the live object first, as a
 * deploy does. `requests` lists what the Writer asked of the cluster, such as `patch` or `patch (dry run)`.
 */
export async function writerBox({ kubeconfig, ...defaults } = {}) {
  const context = process.env.TEST_CONTEXT;
  const [box, cluster] = await Promise.all([sandbox(), connect({ context })]);
  const route = kubeconfig ? await connect({ kubeconfig }) : cluster;
  afterTest(() => [cluster, route].map((connection) => connection.close()));

  const requests = [];
  const watched = Object.create(route);
  for (const verb of REQUESTS) {
    watched[verb] = (...args) => {
      requests.push(args.at(-1)?.dryRun ? `${verb} (dry run)` : verb);
      return route[verb](...args);
    };
  }
  const writerWith = (options) =>
    createWriter(watched, {
      engine: 'native',
      timeoutMs: 60_000,
      deleteLive: ({ type, live }) => watched.delete(type, refOf(live), { uid: live.metadata.uid }),
      signal: new AbortController().signal,
      ...defaults,
      ...options,
    });
  const writer = writerWith();

  let types = [];
  const known = ({ apiVersion, kind }) => types.find((type) => apiVersionOf(type) === apiVersion && type.kind === kind);
  const typeOf = (manifest) =>
    until(async () => {
      if (!known(manifest)) ({ types } = await cluster.discover());
      return known(manifest);
    });

  async function plan(manifest, fields = {}, into = box.namespace) {
    const type = await typeOf(manifest);
    const namespace = type.namespaced ? into : '';
    const object = { ...manifest, metadata: { ...manifest.metadata, ...(namespace && { namespace }) } };
    const name = fields.name ?? manifest.metadata.name;
    return { type, object, name, method: 'client-side', live: await cluster.get(type, { namespace, name }), ...fields };
  }

  return {
    ...box,
    cluster,
    writer,
    writerWith,
    requests,
    plan,
    write: async (manifest, fields) => writer.write(await plan(manifest, fields)),
    preview: async (manifest, fields) => writer.preview(await plan(manifest, fields)),
    live: async (manifest) => (await plan(manifest)).live,
    /** Someone else's change: a strategic merge patch, unless another type is named. */
    async edit(manifest, patch, as = 'strategic', into = box.namespace) {
      const { type, name, object } = await plan(manifest, {}, into);
      const address = { namespace: object.metadata.namespace ?? '', name };
      return cluster.patch(type, address, as, patch, { fieldManager: 'someone' });
    },
    /** Asserts that writing this is found to be needless with no request at all. */
    async assertSettled(manifest, fields) {
      const write = await plan(manifest, fields);
      requests.length = 0;
      const { action } = await writer.write(write);
      assert.deepEqual({ action, requests }, { action: 'unchanged', requests: [] }, `${manifest.kind}/${write.name}`);
    },
  };
}

/** What a manifest decides about an object: all but its status and the server's own metadata. */
export function content({ status, metadata, ...rest }) {
  const { uid, resourceVersion, generation, creationTimestamp, managedFields, annotations, ...kept } = metadata;
  const { 'deployment.kubernetes.io/revision': revision, ...own } = annotations ?? {};
  return { ...rest, metadata: { ...kept, annotations: own } };
}
