import assert from 'node:assert/strict';
import { rule } from '../../support/account.js';
import { exits } from '../../support/davit.js';
import { crd, secret } from '../../support/objects.js';
import { actionsOf } from '../../support/outcomes.js';
import { skipWithoutWebhooks } from '../../support/webhook.js';
import { addOn, REMOVE_ALL } from './support.js';

describe('an operator with its webhook and a finalized custom resource', () => {
  before(skipWithoutWebhooks);

  it('is installed, upgraded together with a resource that only the new version admits, and removed', async () => {
    const box = await addOn((group) => [
      rule('list patch', 'widgets widgets/status', group),
      rule('create', 'configmaps'),
    ]);
    const release = (maxSize, size) => [
      box.webhook({ resources: ['widgets'], caBundle: box.caBundle }),
      { apiVersion: `${box.group}/v1`, kind: 'Widget', metadata: { name: 'w' }, spec: { size } },
      box.controller('operator', { secret: 'tls', env: { MAX_SIZE: maxSize } }),
      box.clusterWide(crd(box.group, 'Widget', { status: true })),
      secret('tls', box.tls),
      box.common,
    ];
    exits(0, await box.deploy(release(5, 3)));
    assert.match(exits(1, await box.deploy(release(5, 8))).stderr, /at most 5/);

    exits(0, await box.deploy(release(10, 8)));
    const { spec, metadata } = await box.get(`widgets.${box.group}/w`);
    assert.deepEqual([spec.size, metadata.finalizers], [8, [`${box.group}/cleanup`]]);

    const { 'ConfigMap/stays': _, ...actions } = actionsOf(exits(0, await box.deploy([], ...REMOVE_ALL)));
    assert.deepEqual([...new Set(Object.values(actions))], ['pruned']);
    assert(await box.get('configmap/w-cleaned-up'));
    assert.equal(await box.leftInCluster(), '');
  });
});
