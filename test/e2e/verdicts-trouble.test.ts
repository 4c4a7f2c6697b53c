import assert from 'node:assert/strict';
import { exits } from '../support/davit.js';
import { container, deployment, secret, server } from '../support/objects.js';
import { sandbox } from '../support/sandbox.js';

// A failure that came only with the timeout would exit 70, not 1.
const IMPATIENT = ['--failure-grace', '2s', '--global-timeout', '200s'];
const needsSecret = deployment('web', { containers: server({ envFrom: [{ secretRef: { name: 'database' } }] }) });

describe('trouble that does not heal', () => {
  it('fails on a Secret that never comes, and names it', async () => {
    const run = exits(1, await (await sandbox()).deploy(needsSecret, ...IMPATIENT));
    assert.match(run.resource('Deployment/web').message, /secret "database" not found/);
  });

  it('masks a Secret from outside the set from the first warning on', async () => {
    const box = await sandbox();
    await box.apply(secret('database', { URL: 'correct-horse-battery' }), '--server-side');
    const containers = server({ command: ['server --db=$(URL)'], envFrom: [{ secretRef: { name: 'database' } }] });
    const run = exits(1, await box.deploy(deployment('web', { containers }), ...IMPATIENT));
    assert.match(run.events.find(({ state }) => state === 'trouble').message, /server --db=\*\*\*/);
    assert.doesNotMatch(run.stdout + run.stderr, /correct-horse/);
  });

  const quota = { apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'none' }, spec: { hard: { pods: '0' } } };
  const mounting = {
    containers: server({ volumeMounts: [{ name: 'v', mountPath: '/v' }] }),
    pod: { volumes: [{ name: 'v', configMap: { name: 'settings' } }] },
  };
  for (const [cause, manifests, reason, message] of [
    ['a quota of zero pods', [quota, deployment('web')], 'QuotaExceeded', /exceeded quota: none/],
    ['a missing ConfigMap volume', deployment('web', mounting), 'VolumeMissing', /configmap "settings" not found/],
    [
      'a command that does not exist',
      deployment('web', { containers: server({ command: ['nonesuch'] }) }),
      'ContainerCannotStart',
      /"nonesuch"/,
    ],
    [
      'a crashing init container',
      deployment('web', { pod: { initContainers: [container('setup', 'exit 9')] } }),
      'CrashLoop',
      /init container setup exited with code 9/,
    ],
  ]) {
    it(`shows ${cause} as trouble, and fails early`, async () => {
      const run = exits(1, await (await sandbox()).deploy(manifests, ...IMPATIENT));
      assert(run.events.some((event) => event.state === 'trouble' && message.test(event.message)));
      assert.equal(run.resource('Deployment/web').reason, reason);
      assert.match(run.resource('Deployment/web').message, message);
    });
  }
});
