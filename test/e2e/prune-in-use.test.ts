import assert from 'node:assert/strict';
import { exits } from '../support/davit.js';
import { configMap, deployment, MISSING_IMAGE, server } from '../support/objects.js';
import { sandbox } from '../support/sandbox.js';
import { until } from '../support/until.js';

const mounting = (name, container = {}) => [
  configMap(name),
  deployment('web', {
    containers: server({ volumeMounts: [{ name: 'config', mountPath: '/config' }], ...container }),
    pod: { volumes: [{ name: 'config', configMap: { name } }] },
  }),
];

describe('pruning what pods use', () => {
  it("keeps the old version's ConfigMap until a good version has replaced it", async () => {
    const box = await sandbox();
    exits(0, await box.deploy(mounting('cfg-a')));
    const [oldPod] = await box.names('pods');
    exits(1, await box.deploy(mounting('cfg-b', { image: MISSING_IMAGE })));

    const unverified = exits(0, await box.deploy(mounting('cfg-b', { image: MISSING_IMAGE }), '--no-verify-result'));
    assert.equal(unverified.resource('ConfigMap/cfg-a').reason, 'InUse');

    await box.kubectl('delete', 'pod', oldPod);
    await until(async () => (await box.names('pods', { fieldSelector: 'status.phase=Running' })).length === 1);

    const good = exits(0, await box.deploy(mounting('cfg-c')));
    assert.deepEqual(
      [good.resource('ConfigMap/cfg-a').action, good.resource('ConfigMap/cfg-b').action],
      ['pruned', 'pruned'],
    );
  });

  it('prunes a workload together with what only it used, and keeps what one of no pods would need', async () => {
    const box = await sandbox();
    const idle = deployment('idle', {
      containers: server({ envFrom: [{ configMapRef: { name: 'for-idle' } }] }),
      spec: { replicas: 0 },
    });
    exits(0, await box.deploy([mounting('for-web'), idle, configMap('for-idle')]));
    const run = exits(0, await box.deploy(idle));
    assert.equal(run.resource('ConfigMap/for-web').action, 'pruned');
    assert.equal(run.resource('ConfigMap/for-idle').message, 'Deployment/idle still uses it');
  });
});

describe('a ServiceAccount that leaves the set', () => {
  const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'admin' } };
  const web = (pod = {}) => deployment('web', { pod, spec: { replicas: 0 } });

  for (const flags of [[], ['--server-side']]) {
    it(`stays, with a warning, until its workload names another ${flags}`, async () => {
      const box = await sandbox();
      exits(0, await box.deploy([account, web({ serviceAccountName: 'admin' })], ...flags));
      const dropped = exits(0, await box.deploy(web(), ...flags));
      assert.match(dropped.stderr, /dropping serviceAccountName has no effect/);
      assert.equal(dropped.resource('ServiceAccount/admin').reason, 'InUse');
      const named = exits(0, await box.deploy(web({ serviceAccountName: 'default' }), ...flags));
      assert.equal(named.resource('ServiceAccount/admin').action, 'pruned');
    });
  }
});
