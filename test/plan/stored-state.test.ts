// What is stored in clusters. A change that fails one of these needs a migration: see docs/stored-state.md.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import { setIdOf } from '../../src/model/scope.js';
import { planChange } from '../../src/plan/change.js';
import { canRecord, inventoryConfigMap, parseInventory } from '../../src/plan/inventory.js';
import { configMap, job, taskPod } from '../support/objects.js';
import { changeOf, declared } from '../support/planning.js';

describe('stored state', () => {
  it('names sets as ever', () => {
    const scopes = [
      { namespace: 'shop', selector: {} },
      { namespace: 'shop', selector: { tier: 'web', app: 'shop' } },
      { namespace: 'shop', selector: { app: 'shop' }, inventory: 'web' },
      { namespace: '', selector: { app: 'shop' } },
    ];
    assert.deepEqual(scopes.map(setIdOf), [
      'namespace',
      'selector-13f24d77e567597f',
      'inventory-97375646b1deb3d2',
      'global-2a7c3fd624f81ae7',
    ]);
  });

  it('marks tasks and Jobs as ever', () => {
    assert.deepEqual(changeOf(taskPod('migrate', '')).write.stamps.labels, { 'state.davit/task-of': 'namespace' });
    const [member] = declared({ ...job('seed', ''), spec: { template: {}, completions: 2, parallelism: 2 } }).resources;
    assert.deepEqual(planChange(member, undefined, { serverSide: true }).write.stamps.annotations, {
      'state.davit/work': '2cdccb85f34c1ef683f273216fd260b9',
    });
  });

  it('gives a server-side apply of a bare name a field to own', () => {
    const stampsOn = (data) =>
      planChange(declared(configMap('a', data)).resources[0], undefined, { serverSide: true }).write.stamps.annotations;
    assert.deepEqual([stampsOn({}), stampsOn({ key: '' })], [{ 'state.davit/bare': 'true' }, {}]);
  });

  it("writes an inventory in cli-utils' format", () => {
    const refs = [
      { group: 'apps', kind: 'Deployment', namespace: 'shop', name: 'web' },
      { group: 'rbac.authorization.k8s.io', kind: 'ClusterRole', namespace: '', name: 'shop:reader' },
    ];
    assert.deepEqual(inventoryConfigMap(parseInventory('shop', 'web', undefined), refs), {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: {
        namespace: 'shop',
        name: 'web',
        labels: { 'cli-utils.sigs.k8s.io/inventory-id': 'web-97375646b1deb3d2' },
      },
      data: { shop_web_apps_Deployment: '', '_shop__reader_rbac.authorization.k8s.io_ClusterRole': '' },
    });
  });

  it('reads back every object that it agrees to record', () => {
    const ref = fc.record({
      group: fc.constantFrom('', 'apps'),
      kind: fc.constant('Role'),
      namespace: fc.constantFrom('', 'shop'),
      name: fc.stringMatching(/^[a_:.@-]{1,6}$/),
    });
    const property = fc.property(ref.filter(canRecord), (one) => {
      const { refs } = parseInventory(
        'shop',
        'web',
        inventoryConfigMap(parseInventory('shop', 'web', undefined), [one]),
      );
      assert.deepEqual(refs, [{ ...one }]);
    });
    fc.assert(property, { seed: 1 });
  });
});
