import assert from 'node:assert/strict';
import { account, rule } from '../../support/account.js';
import { exits } from '../../support/davit.js';
import { until } from '../../support/until.js';
import { check, migration, running, shop } from './support.js';

const LONG = ['--canary=1', '--canary-for=10m'];
const kindsOf = (objects) => objects.map(({ kind }) => kind).sort();

describe('a canary whose deploy is killed', () => {
  it('is removed by the cluster itself', async () => {
    const box = await running(shop(1));
    const before = await box.versions();
    const deploy = box.start(
      'deploy',
      [shop(2, { mode: 'fancy' }), migration, check('echo watching; sleep 600')],
      LONG,
    );
    await deploy.printed(/watching/);
    deploy.kill('SIGKILL');
    await deploy.done;
    assert.deepEqual(kindsOf(await box.temporary()), ['ConfigMap', 'Deployment', 'Job', 'Job', 'Service']);

    await until(async () => (await box.temporary()).length === 0, 200_000);
    await until(async () => (await box.list('pods', { labelSelector: 'job-name!=migrate' })).length === 1);
    assert.deepEqual(await box.versions(), before);
  });

  it('is removed by the next deploy, after a warning, if the account may not create Jobs', async () => {
    const box = await running(shop(1));
    const all = 'get list watch create patch delete';
    const { env } = await account(box, [
      rule(all, 'configmaps secrets services pods events'),
      rule(all, 'deployments replicasets', 'apps'),
    ]);
    const deploy = box.start('deploy', shop(2, { mode: 'fancy' }), [...LONG, '--lock=off'], { env });
    await deploy.printed(/must stay/);
    deploy.kill('SIGKILL');
    assert.match((await deploy.done).stderr, /WARN.*cannot be made to expire.*until the next deploy removes it/);
    assert.deepEqual(kindsOf(await box.temporary()), ['ConfigMap', 'Deployment', 'Service']);

    const next = exits(0, await box.deployWith(env, shop(1), '--lock=off'));
    assert.match(next.stderr, /Removing what the canary of an earlier deploy has left: Deployment\/web-canary/);
    await box.assertRemoved();
  });
});
