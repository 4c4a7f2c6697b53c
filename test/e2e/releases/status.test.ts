import assert from 'node:assert/strict';
import { account } from '../../support/account.js';
import { exits } from '../../support/davit.js';
import { GATE, openGate } from '../../support/gates.js';
import { configMap, deployment, MISSING_IMAGE, secret, server, taskPod } from '../../support/objects.js';
import { faultProxy } from '../../support/proxy.js';
import { until } from '../../support/until.js';
import { errorsOf, outline, releaseBox, settings, warningsOf } from './support.js';

/** `{ 'ConfigMap/settings': ['changed', 'data.version'] }`, for the objects that have drifted. */
function driftOf({ result }) {
  const drifted = result.resources.filter(({ drift }) => drift);
  return Object.fromEntries(
    drifted.map(({ kind, name, drift, driftedFields = [] }) => [`${kind}/${name}`, [drift, ...driftedFields]]),
  );
}

describe('davit history and status', () => {
  it('need a flag if the namespace has several sets, and list the choices', async () => {
    const box = await releaseBox();
    exits(0, await box.deploy(configMap('a'), '--inventory=shop'));
    exits(0, await box.deploy(configMap('b', {}, { labels: { team: 'blog' } }), '--selector=team=blog'));
    for (const command of ['history', 'status'])
      assert.match(errorsOf(exits(1, await box.run(command))), /\n {2}--inventory shop\n {2}--selector team=blog$/);

    assert.deepEqual(exits(0, await box.run('history', '--inventory=shop')).result.set, { inventory: 'shop' });
    const { resources } = exits(0, await box.run('status', '--selector=team=blog')).result;
    assert.deepEqual(
      resources.map(({ name }) => name),
      ['b'],
    );
    assert.match(
      errorsOf(exits(1, await box.run('status', '--inventory=shoop'))),
      /No release.*\n {2}--inventory shop/,
    );
  });

  it('say that a namespace has no history, and status still judges what was applied there', async () => {
    const box = await releaseBox();
    const empty = exits(0, await box.run('history'));
    assert.deepEqual(empty.result.releases, []);
    assert.match(empty.stderr, /No release of this set is recorded/);
    assert.match(errorsOf(exits(1, await box.run('status'))), /No release of this set is recorded/);

    await box.apply(settings(1));
    await box.kubectl('patch', 'configmap/settings', '--patch={"data":{"version":"edited"}}');
    const run = exits(0, await box.run('status'));
    assert.match(warningsOf(run).join(), /No release is recorded.*last-applied/);
    assert.deepEqual(driftOf(run), { 'ConfigMap/settings': ['changed', 'data.version'] });
  });
});

describe('davit status', () => {
  for (const flags of [[], ['--server-side']]) {
    it(`names what has drifted, never a Secret's value, and writes nothing ${flags}`, async () => {
      const [box, proxy] = await Promise.all([releaseBox(), faultProxy()]);
      const database = secret('database', { user: 'the-shop', password: 'first-password' });
      const idle = deployment('web', { spec: { replicas: 0 } });
      exits(0, await box.deploy([settings(1), configMap('deleted'), database, idle], ...flags));
      assert.deepEqual(driftOf(exits(0, await box.run('status', '--exit-code'))), {});

      await Promise.all([
        box.kubectl('patch', 'configmap/settings', '--patch={"data":{"version":"edited"}}'),
        box.kubectl('patch', 'secret/database', '--patch={"stringData":{"password":"rotated-password"}}'),
        box.kubectl('delete', 'configmap/deleted'),
      ]);
      const run = exits(2, await box.runWith(proxy.env, 'status', '--exit-code'));
      assert.deepEqual(driftOf(run), {
        'ConfigMap/settings': ['changed', 'data.version'],
        'Secret/database': ['changed', 'data.password'],
        'ConfigMap/deleted': ['missing'],
      });
      for (const value of ['first-password', 'rotated-password'].flatMap((text) => [text, btoa(text)]))
        assert(!(run.stdout + run.stderr).includes(value), value);
      assert(!proxy.requests.some(({ write }) => write));
      assert.equal(exits(0, await box.run('status')).result.revision, 1);
    });
  }

  it('exits 1 for a crash loop and for a missing image, although their deploy did not wait', async () => {
    const box = await releaseBox();
    const crashing = deployment('crashing', { containers: server({ command: ['false'] }) });
    const missing = deployment('missing', { containers: server({ image: MISSING_IMAGE }) });
    exits(0, await box.deploy([crashing, missing], '--no-verify-result'));
    await until(async () => {
      const [crashed, unpulled] = (await box.list('pods')).map(({ status }) => status.containerStatuses?.[0]);
      return crashed?.lastState.terminated && /ImagePull/.test(unpulled?.state.waiting?.reason);
    });

    const run = exits(1, await box.run('status', '--exit-code'));
    assert.match(run.resource('Deployment/crashing').reason, /Crash/);
    assert.match(run.resource('Deployment/missing').reason, /Image/);
  });

  it("shows a deploy in progress: the lock's holder and its running task", async () => {
    const box = await releaseBox();
    const env = { CI_JOB_URL: 'https://ci.example.com/jobs/17' };
    const deploying = box.start('deploy', [settings(1), taskPod('migrate', `echo began; ${GATE}`)], [], { env });
    await deploying.printed(/began/);
    await until(async () => (await box.get('pod/migrate')).status.phase === 'Running');

    const { result, resource } = exits(0, await box.run('status'));
    assert.match(result.lock.holder, /ci\.example\.com\/jobs\/17/);
    assert.deepEqual(outline(result.releases), ['1 running']);
    assert.equal(resource('Pod/migrate').task, 'running');

    await openGate(box, 'migrate');
    exits(0, await deploying.done);
    const after = exits(0, await box.run('status'));
    assert.deepEqual([after.result.lock, after.resource('Pod/migrate').task], [{}, 'succeeded']);
  });

  it('shows the built-in view role what it may see, and says what it may not', async () => {
    const box = await releaseBox();
    const { env, username } = await account(box, []);
    await box.kubectl('create', 'rolebinding', 'view', '--clusterrole=view', `--user=${username}`);
    exits(0, await box.deploy([settings(1), secret('database', { password: 'a-password' })]));
    await box.kubectl('patch', 'configmap/settings', '--patch={"data":{"version":"edited"}}');
    await until(() => box.kubectl('auth', 'can-i', 'list', 'configmaps', '--as', username).catch(() => false));

    assert.deepEqual(outline(exits(0, await box.runWith(env, 'history')).result.releases), ['1 success']);
    const run = exits(2, await box.runWith(env, 'status', '--exit-code'));
    assert.deepEqual(driftOf(run), { 'ConfigMap/settings': ['changed', 'data.version'] });
    assert.match(run.stderr, /release 1 cannot be read: this account may not list Secrets/);
    assert.match(run.stderr, /not shown: Secret/);
  });
});
