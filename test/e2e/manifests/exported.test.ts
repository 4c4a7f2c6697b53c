import assert from 'node:assert/strict';
import { readText, sound } from '../../manifests/support.js';
import { configMap, deployment, job, service } from '../../support/objects.js';
import { sandbox } from '../../support/sandbox.js';
import { until } from '../../support/until.js';

describe('the output of kubectl get', () => {
  it('reads like the file that made it, and can be applied afresh', async () => {
    const box = await sandbox();
    const stamps = {
      labels: { app: 'shop', 'state.davit/set': 'a' },
      annotations: { 'state.davit/hash': 'b', 'config.k8s.io/owning-inventory': 'c' },
    };
    await box.apply([
      configMap('a', { on: 'yes', mode: '0400', text: `${'long '.repeat(40)}end` }, stamps),
      deployment('a', { spec: { replicas: 0 } }),
      service('a'),
      job('a', 'true', { spec: { suspend: true } }),
    ]);
    await until(async () => (await box.get('deployment/a')).status.observedGeneration);
    const exported = await box.kubectl(
      'get',
      'cm/a',
      'deploy/a',
      'svc/a',
      'job/a',
      '-o',
      'yaml',
      '--show-managed-fields',
    );

    const { objects } = sound(await readText(exported));
    const { namespace } = box;
    assert.deepEqual(
      objects[0],
      configMap(
        'a',
        { on: 'yes', mode: '0400', text: `${'long '.repeat(40)}end` },
        { namespace, labels: { app: 'shop' } },
      ),
    );
    for (const object of objects.slice(1)) {
      assert.deepEqual(object.metadata, { name: 'a', namespace });
      assert.equal(object.status, undefined);
    }

    const copies = objects.map((object) => ({ ...object, metadata: { ...object.metadata, name: 'copy' } }));
    assert.equal((await box.apply(copies, '--validate=strict')).match(/created/g).length, 4);
    assert.equal((await box.apply(objects, '--validate=strict')).match(/configured|unchanged/g).length, 4);
  });
});
