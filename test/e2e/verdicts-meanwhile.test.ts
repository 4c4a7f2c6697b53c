import assert from 'node:assert/strict';
import { exits } from '../support/davit.js';
import { deployment, secret, server } from '../support/objects.js';
import { sandbox } from '../support/sandbox.js';

describe('a change during the wait', () => {
  /** A deploy that is stuck until its Secret exists. */
  async function stuckDeploy() {
    const box = await sandbox();
    const web = deployment('web', { containers: server({ envFrom: [{ secretRef: { name: 'database' } }] }) });
    const run = box.start('deploy', web, ['--failure-grace', '200s']);
    await run.printed(/secret "database" not found/);
    return { box, done: run.done };
  }

  it('passes when a late Secret arrives, though someone has scaled the Deployment', async () => {
    const { box, done } = await stuckDeploy();
    await box.kubectl('scale', 'deployment/web', '--replicas=2');
    await box.apply(secret('database', { url: 'postgres://db' }), '--server-side');
    assert.equal(exits(0, await done).resource('Deployment/web').message, '2/2 ready');
  });

  it('fails when someone changes the image', async () => {
    const { box, done } = await stuckDeploy();
    await box.kubectl('set', 'image', 'deployment/web', 'web=busybox:1.35');
    assert.equal(exits(1, await done).resource('Deployment/web').reason, 'Superseded');
  });

  it('fails when someone deletes the Deployment', async () => {
    const { box, done } = await stuckDeploy();
    await box.kubectl('delete', 'deployment/web');
    assert.equal(exits(1, await done).resource('Deployment/web').reason, 'Deleted');
  });
});
