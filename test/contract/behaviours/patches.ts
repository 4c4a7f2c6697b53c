import assert from 'node:assert/strict';
import { configMap, container, podSpec } from '../objects.js';

const variables = (names) => [...names].map((name) => ({ name, value: '1' }));

export const patches = {
  async 'a merge patch replaces lists, and removes what is null'({ create, merge }) {
    await create(configMap('a', { kept: '1', dropped: '1' }, { finalizers: ['test.io/a'] }));
    const { data, metadata } = await merge('ConfigMap', 'a', {
      data: { dropped: null, added: '2' },
      metadata: { finalizers: [] },
    });
    assert.deepEqual([data, metadata.finalizers], [{ kept: '1', added: '2' }, undefined]);
  },

  async 'a strategic merge patch merges, deletes and orders items by key'({ create, strategic }) {
    const spec = podSpec({ ...container('main'), env: variables('ABC'), args: ['a', 'b'] });
    await create({ apiVersion: 'v1', kind: 'PodTemplate', metadata: { name: 't' }, template: { spec } });
    const patched = async (fields) => {
      const patch = { template: { spec: { containers: [{ name: 'main', ...fields }] } } };
      return (await strategic('PodTemplate', 't', patch, { dryRun: true })).template.spec.containers[0];
    };
    const envAfter = async (env, order) => {
      const ordering = order && { '$setElementOrder/env': [...order].map((name) => ({ name })) };
      return (await patched({ env, ...ordering })).env.map(({ name, value }) => name + value).join(' ');
    };
    assert.deepEqual((await patched({ args: ['c'] })).args, ['c']);
    assert.equal(await envAfter([{ name: 'B', value: '2' }]), 'A1 B2 C1');
    assert.equal(await envAfter([{ name: 'B', $patch: 'delete' }]), 'A1 C1');
    assert.equal(await envAfter(variables('D')), 'D1 A1 B1 C1');
    assert.equal(await envAfter(variables('D'), 'ABCD'), 'A1 B1 C1 D1');
    assert.equal(await envAfter(variables('D'), 'AD'), 'A1 D1 B1 C1');
    assert.equal(await envAfter(undefined, 'CA'), 'B1 C1 A1');
  },

  async 'a strategic merge patch adds to and deletes from a list of scalars'({ create, strategic, merge }) {
    await create(configMap('a', {}, { finalizers: ['test.io/a', 'test.io/b'] }));
    const { metadata } = await strategic('ConfigMap', 'a', {
      metadata: { finalizers: ['test.io/c'], '$deleteFromPrimitiveList/finalizers': ['test.io/a'] },
    });
    await merge('ConfigMap', 'a', { metadata: { finalizers: null } });
    assert.deepEqual(metadata.finalizers.toSorted(), ['test.io/b', 'test.io/c']);
  },
};
