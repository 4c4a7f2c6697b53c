import assert from 'node:assert/strict';
import { refused } from '../context.js';
import { configMap, container, deployment, job, pod, secret, service, UNSCHEDULABLE } from '../objects.js';

const idle = (spec = {}) => deployment('web', { spec: { replicas: 0, ...spec } });
const fieldsOf = (error) => error.causes.map(({ field }) => field);

export const writes = {
  async 'a create gives a new UID, and needs a free name and a namespace'({ create, remove, namespace }) {
    const first = await create(configMap('a'));
    await refused(create(configMap('a')), 409, 'AlreadyExists');
    await remove(first);
    assert.notEqual((await create(configMap('a'))).metadata.uid, first.metadata.uid);
    assert.match((await create(configMap(undefined, {}, { generateName: 'b-' }))).metadata.name, /^b-\w{5}$/);
    await refused(create(configMap('a', {}, { namespace: `${namespace}-absent` })), 404, 'NotFound');
    assert.deepEqual(fieldsOf(await refused(create(configMap('Not_a_name')), 422, 'Invalid')), ['metadata.name']);
  },

  async 'an outdated resourceVersion or UID is refused'({ create, replace, merge }) {
    const first = await create(configMap('a'));
    const { resourceVersion, uid } = first.metadata;
    await replace({ ...first, data: { key: 'second' } });
    await refused(replace({ ...first, data: { key: 'third' } }), 409, 'Conflict');
    await refused(merge('ConfigMap', 'a', { metadata: { resourceVersion } }), 409, 'Conflict');
    assert.equal((await replace(configMap('a', { key: 'unconditional' }))).metadata.uid, uid);
    await refused(merge('ConfigMap', 'absent', {}), 404, 'NotFound');

    await create(configMap('b'));
    await refused(merge('ConfigMap', 'b', { metadata: { uid } }), 422, 'Invalid');
    await refused(replace(configMap('b', {}, { uid })), 409, 'Conflict');
  },

  async 'a write that changes nothing, or a dry run, stores nothing'({ create, replace, merge, remove, get }) {
    const stored = await create(configMap('a'));
    assert.deepEqual(await replace(stored), stored);
    assert.deepEqual(await merge('ConfigMap', 'a', { data: { key: 'value' }, metadata: { labels: {} } }), stored);

    const predicted = await merge('ConfigMap', 'a', { data: { key: 'other' } }, { dryRun: true });
    assert.deepEqual(
      [predicted.data.key, predicted.metadata.resourceVersion],
      ['other', stored.metadata.resourceVersion],
    );
    await remove(stored, { dryRun: true });
    assert.deepEqual(await get('ConfigMap', 'a'), stored);
    assert.equal((await create(configMap('b'), { dryRun: true })).metadata.resourceVersion, undefined);
    assert.equal(await get('ConfigMap', 'b'), undefined);
    await refused(create(configMap('a'), { dryRun: true }), 409, 'AlreadyExists');
  },

  async "a Deployment's generation follows its spec and annotations, and its status cannot be written"(context) {
    const after = (patch) => context.merge('Deployment', 'web', patch);
    assert.equal((await context.create(idle())).metadata.generation, 1);
    assert.equal((await after({ metadata: { labels: { a: 'b' } } })).metadata.generation, 1);
    assert.equal((await after({ spec: { minReadySeconds: 1 } })).metadata.generation, 2);
    assert.equal((await after({ metadata: { annotations: { a: 'b' } } })).metadata.generation, 3);
    assert.equal((await after({ status: { replicas: 7 } })).status.replicas, undefined);
  },

  async 'defaults are filled in, and stringData becomes data'({ create, merge, replace }) {
    const { spec } = await create(deployment('web', { spec: { replicas: undefined } }), { dryRun: true });
    assert.deepEqual(
      [spec.replicas, spec.progressDeadlineSeconds, spec.template.spec.restartPolicy],
      [1, 600, 'Always'],
    );
    assert.deepEqual(spec.strategy, {
      type: 'RollingUpdate',
      rollingUpdate: { maxSurge: '25%', maxUnavailable: '25%' },
    });

    await create(secret('s', { a: 'one' }));
    const { data, stringData, type } = await merge('Secret', 's', { stringData: { b: 'two' } });
    assert.deepEqual([data, stringData, type], [{ a: 'b25l', b: 'dHdv' }, undefined, 'Opaque']);

    const { clusterIP } = (await create(service('web'))).spec;
    assert.match(clusterIP, /^[\d.]+$/);
    assert.equal((await replace(service('web', { ports: [{ port: 81 }] }))).spec.clusterIP, clusterIP);
  },

  async 'immutable fields and contradictions are refused'({ create, strategic }) {
    const refusedFields = async (...patch) => fieldsOf(await refused(strategic(...patch), 422, 'Invalid'));
    const newImage = { spec: { containers: [{ name: 'main', image: 'other:1' }] } };
    await create(job('j', {}, { suspend: true }));
    assert.deepEqual(await refusedFields('Job', 'j', { spec: { template: newImage } }), ['spec.template']);

    await create(pod('p', container('main'), UNSCHEDULABLE));
    assert.equal((await strategic('Pod', 'p', newImage)).spec.containers[0].image, 'other:1');
    assert.deepEqual(await refusedFields('Pod', 'p', { spec: { containers: [{ name: 'main', args: ['x'] }] } }), [
      'spec',
    ]);

    await create(idle());
    const selector = { matchLabels: { release: '1' } };
    assert.deepEqual(await refusedFields('Deployment', 'web', { spec: { selector } }), ['spec.selector']);
    const recreate = { spec: { strategy: { type: 'Recreate' } } };
    assert.deepEqual(await refusedFields('Deployment', 'web', recreate), ['spec.strategy.rollingUpdate']);

    await create({ ...configMap('c'), immutable: true });
    assert.deepEqual(await refusedFields('ConfigMap', 'c', { data: { key: 'other' } }), ['data']);
  },

  async 'the guard holds back every write but urgent ones and dry runs'({ cluster, create, remove, get }) {
    const refusal = new Error('the lock is lost');
    cluster.guardWrites(() => Promise.reject(refusal));
    await assert.rejects(create(configMap('a')), refusal);
    await create(configMap('a'), { dryRun: true });
    const stored = await create(configMap('a'), { urgent: true });
    await assert.rejects(remove(stored), refusal);
    assert.deepEqual(await get('ConfigMap', 'a'), stored);
  },
};
