import assert from 'node:assert/strict';
import { refused } from '../context.js';
import { configMap, container, deployment, secret, service } from '../objects.js';

const entryOf = ({ metadata }, manager) => metadata.managedFields.find((entry) => entry.manager === manager);
const ownersOf = ({ metadata }) => metadata.managedFields.map(({ manager, operation }) => `${manager} ${operation}`);
const web = (containers, spec = {}) => deployment('web', { containers, pod: { nodeSelector: { pool: 'none' } }, spec });

export const serverSideApply = {
  async 'it creates, does nothing the second time, and removes dropped fields that nobody else owns'(context) {
    const { apply, merge } = context;
    const manifest = configMap('a', { kept: '1', dropped: '1', shared: '1' }, { labels: { a: 'b' } });
    const created = await apply(manifest);
    assert.deepEqual(ownersOf(created), ['davit Apply']);
    assert.deepEqual(await apply(manifest), created);

    await apply(configMap('a', { shared: '1' }), { fieldManager: 'other' });
    await merge('ConfigMap', 'a', { data: { added: '1' } }, { fieldManager: 'person' });
    const last = await apply(configMap('a', { kept: '1' }));
    assert.deepEqual([last.data, last.metadata.labels], [{ kept: '1', shared: '1', added: '1' }, undefined]);
    assert.deepEqual(entryOf(last, 'davit').fieldsV1, { 'f:data': { 'f:kept': {} } });
    const { resourceVersion } = created.metadata;
    await refused(apply(configMap('a', {}, { resourceVersion })), 409, 'Conflict');
  },

  async 'an update takes a field, and an apply then conflicts unless it is forced'({ apply, merge }) {
    await apply(configMap('a', { key: '1', other: '1' }));
    const edited = await merge('ConfigMap', 'a', { data: { key: '2' } }, { fieldManager: 'person' });
    assert.deepEqual(entryOf(edited, 'davit').fieldsV1, { 'f:data': { 'f:other': {} } });
    const { causes } = await refused(apply(configMap('a', { key: '1' })), 409, 'Conflict');
    assert.deepEqual(causes, [
      { reason: 'FieldManagerConflict', message: 'conflict with "person" using v1', field: '.data.key' },
    ]);
    const forced = await apply(configMap('a', { key: '1' }), { force: true });
    assert.deepEqual([forced.data, ownersOf(forced)], [{ key: '1' }, ['davit Apply']]);
  },

  async 'fields of a create linger, until a patch of managedFields hands them over'({ create, apply, merge }) {
    const manifest = configMap('a', { kept: '1', dropped: '1' }, { annotations: { note: 'x' } });
    const entry = entryOf(await create(manifest, { fieldManager: 'creator' }), 'creator');
    assert.deepEqual(entry.fieldsV1, {
      'f:data': { '.': {}, 'f:dropped': {}, 'f:kept': {} },
      'f:metadata': { 'f:annotations': { '.': {}, 'f:note': {} } },
    });
    assert.deepEqual((await apply(configMap('a', { kept: '1' }), { dryRun: true })).data, manifest.data);

    const managedFields = [{ ...entry, manager: 'davit', operation: 'Apply' }];
    const handed = await merge('ConfigMap', 'a', { metadata: { managedFields, annotations: { note: null } } });
    assert.deepEqual(ownersOf(handed), ['davit Apply']);
    assert.deepEqual(entryOf(handed, 'davit').fieldsV1, { 'f:data': entry.fieldsV1['f:data'] });
    assert.deepEqual((await apply(configMap('a', { kept: '2' }))).data, { kept: '2' });
  },

  async 'list items are owned by key, and a dropped field returns to its default'({ apply, strategic }) {
    const main = (env) => container('main', {}, { env });
    await apply(web([main([{ name: 'A', value: '1' }]), container('dropped')], { replicas: 0 }));
    const edit = (fields) => {
      const patch = { spec: { template: { spec: { containers: [{ name: 'main', ...fields }] } } } };
      return strategic('Deployment', 'web', patch, { fieldManager: 'person' });
    };
    await edit({ env: [{ name: 'B', value: '1' }] });
    const { spec } = await apply(web(main([])));
    const envNames = spec.template.spec.containers.map(({ env }) => env.map(({ name }) => name));
    assert.deepEqual([spec.replicas, envNames], [1, [['B', 'SIM']]]);

    await edit({ image: 'other:1' });
    const { causes } = await refused(apply(web(main([]))), 409, 'Conflict');
    assert.equal(causes[0].field, '.spec.template.spec.containers[name="main"].image');
  },

  async 'an apply owns what it states, and a create owns the defaults too'({ apply, create }) {
    const port = 'k:{"port":80,"protocol":"TCP"}';
    const stated = { '.': {}, 'f:port': {}, 'f:targetPort': {} };
    assert.deepEqual(entryOf(await apply(service('a')), 'davit').fieldsV1, {
      'f:spec': { 'f:ports': { [port]: stated }, 'f:selector': {} },
    });
    assert.deepEqual(entryOf(await create(service('b')), 'davit').fieldsV1, {
      'f:spec': {
        'f:internalTrafficPolicy': {},
        'f:ports': { '.': {}, [port]: { ...stated, 'f:protocol': {} } },
        'f:selector': {},
        'f:sessionAffinity': {},
        'f:type': {},
      },
    });
  },

  async 'it tracks stringData but stores data, so a dropped key lingers'({ apply }) {
    await apply(secret('s', { a: 'one', b: 'two' }));
    const stored = await apply(secret('s', { a: 'two' }));
    assert.deepEqual(stored.data, { a: 'dHdv', b: 'dHdv' });
    assert.deepEqual(entryOf(stored, 'davit').fieldsV1, { 'f:stringData': { 'f:a': {} } });
  },
};
