import assert from 'node:assert/strict';
import { exits } from '../../support/davit.js';
import { container, MISSING_IMAGE, podSpec } from '../../support/objects.js';
import { logOf } from '../../support/outcomes.js';
import { outline } from '../releases/support.js';
import { check, migration, running, shop } from './support.js';

const LONG = ['--canary=1,2', '--canary-for=10m'];

/** The canary has failed, and the running version is as it was. */
async function assertHarmless(box, before, run) {
  exits(1, run);
  assert.deepEqual(await box.versions(), before);
  await box.assertRemoved();
  assert.deepEqual([run.result.canary.step, run.result.canary.passed, run.result.canary.removed], [1, false, true]);
  assert.equal(run.resource('Deployment/web').action, 'not-attempted');
  assert.match(run.stderr, /Canary +step 1 of 2 +failed at 50% of Deployment\/web \(1 of 2 pods\)/);
  assert.match(run.stderr, /Serving +Deployment\/web +(old version|unchanged), 1\/1 ready/);
}

describe('a canary that fails', () => {
  it('keeps a release that fails its check from the running pods, although the migration has had its values', async () => {
    const probe = check(`
      until page=$(timeout 5 wget -qO- http://web-canary/ 2>/dev/null); do sleep 0.2; done
      echo "the canary says \${page% *}"
      [ "\${page%% *}" != 2 ]`);
    const box = await running(shop(1));
    const before = await box.versions();

    const run = await box.deploy([shop(2, { mode: 'fancy' }), migration, probe], ...LONG);
    await assertHarmless(box, before, run);
    assert.deepEqual(logOf(run), ['migrated in fancy', 'the canary says 2 fancy']);
    assert.equal(run.result.rollbackCommand, undefined);
    assert.match(run.stderr, /Migration +Job\/migrate +succeeded/);
    assert.match(run.stderr, /Job\/check-canary-1-\w+ failed \(<stdin>:\d+\).*code 1.*the canary says 2 fancy/s);
    const [pod] = await box.names('pods', { labelSelector: 'app=web,!davit/track' });
    assert.match(await box.kubectl('exec', pod, '--', 'cat', '/tmp/index.html'), /^1 plain/);

    assert.equal(exits(0, await box.run('status', '--exit-code')).result.revision, 1);

    const fixed = exits(
      0,
      await box.deploy([shop(3, { mode: 'fancy' }), migration, probe], '--canary=1', '--canary-for=0'),
    );
    assert.deepEqual(logOf(fixed), ['the canary says 3 fancy']);
    assert.equal((await box.get('configmap/settings')).data.MODE, 'fancy');
    assert.deepEqual(outline(await box.releases()), ['1 success', '2 failure', '3 success']);

    const back = exits(0, await box.run('rollback'));
    assert.match(back.stderr, /A rollback has no canary/);
    assert.equal(back.result.canary, undefined);
  });

  it('keeps a bad setting from the running pods, and a check that cannot start is no pass', async () => {
    const box = await running(shop(1));
    const before = await box.versions();

    const broken = await box.deploy(shop(1, { mode: 'broken' }), ...LONG, '--failure-grace=0');
    await assertHarmless(box, before, broken);
    assert.match(broken.stderr, /Deployment\/web-canary failed \(<stdin>:\d+\).*fatal: MODE is broken/s);

    const unstartable = check('', { pod: podSpec(container('main', 'true', { image: MISSING_IMAGE })) });
    const run = await box.deploy([shop(2), unstartable], ...LONG, '--failure-grace=0');
    await assertHarmless(box, before, run);
    assert.equal(run.result.resources.find(({ kind }) => kind === 'Job').reason, 'ImageNotFound');
  });

  it('stops at once if a pod restarts during a step, without waiting for the check', async () => {
    const box = await running(shop(1));
    const before = await box.versions();
    const deploy = box.start('deploy', [shop(2), check('echo watching; sleep 600')], LONG);
    await deploy.printed(/watching/);
    const [{ metadata }] = await box.canaryPods();
    // The container may end before the command has answered.
    await box.kubectl('exec', metadata.name, '--', 'kill', '1').catch(() => {});

    const run = await deploy.done;
    await assertHarmless(box, before, run);
    assert.equal(run.resource('Deployment/web-canary').exitCode, 1);
    assert.doesNotMatch(run.stderr, /still running/);
  });
});
