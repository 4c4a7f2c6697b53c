import assert from 'node:assert/strict';
import { exits } from '../support/davit.js';
import { annotated, deployment, server, service } from '../support/objects.js';
import { sandbox } from '../support/sandbox.js';

const BRIEFLY = annotated({ 'timeout-override': '2s' });

function workload(kind, labels, rest = {}) {
  const object = { ...deployment('web', rest), kind };
  object.spec.template.metadata.labels = { app: 'web', ...labels };
  if (kind === 'DaemonSet') delete object.spec.replicas;
  return object;
}

describe('a Service', () => {
  it('passes if it needs no pod', async () => {
    const run = await (await sandbox()).deploy([
      deployment('idle', { spec: { replicas: 0 } }),
      service('idle'),
      service('manual', { selector: undefined }),
      service('elsewhere', { type: 'ExternalName', externalName: 'example.com' }),
    ]);
    assert.deepEqual(
      exits(0, run).result.resources.map(({ verdict }) => verdict),
      Array(4).fill('ready'),
    );
  });

  it('passes if its pods come in postdeploy', async () => {
    const late = deployment('web', { metadata: annotated({ phase: 'postdeploy' }) });
    exits(0, await (await sandbox()).deploy([service('web'), late]));
  });

  it('does not pass on the pods of a renamed Deployment, which therefore stays', async () => {
    const box = await sandbox();
    exits(0, await box.deploy([service('web'), deployment('web')]));
    const run = exits(70, await box.deploy([service('web', {}, BRIEFLY), deployment('shop')]));
    assert.match(run.resource('Service/web').message, /other than those that go with Deployment\/web/);
    assert.deepEqual(await box.names('deployments'), ['shop', 'web']);

    exits(0, await box.deploy([service('web', { selector: { app: 'shop' } }), deployment('shop')]));
    assert.deepEqual(await box.names('deployments'), ['shop']);
  });

  for (const kind of ['Deployment', 'StatefulSet', 'DaemonSet']) {
    it(`does not pass on pods that their ${kind} is replacing with others`, async () => {
      const box = await sandbox();
      // An old pod stays throughout, since the first new one never gets ready.
      const surge = { updateStrategy: { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } } };
      const spec = { StatefulSet: { replicas: 2 }, DaemonSet: surge }[kind];
      exits(0, await box.deploy(workload(kind, { tier: 'front' }, { spec })));
      await box.kubectl('label', 'pods', '--all', 'role=primary');

      const containers = server({ readinessProbe: { tcpSocket: { port: 1 } } });
      const run = await box.deploy([
        workload(kind, {}, { spec, containers, metadata: BRIEFLY }),
        service('web', { selector: { tier: 'front' } }, BRIEFLY),
        service('primary', { selector: { role: 'primary' } }),
      ]);
      assert.equal(exits(70, run).resource('Service/web').reason, 'NoMatchingPods');
      assert.equal(run.resource('Service/primary').verdict, 'ready');
    });
  }
});
