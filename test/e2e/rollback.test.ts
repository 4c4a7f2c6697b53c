import assert from 'node:assert/strict';
import { exits } from '../support/davit.js';
import { GATE, heldDeploy, openGate } from '../support/gates.js';
import {
  annotated,
  configMap,
  deployment,
  MISSING_IMAGE,
  secret,
  server,
  service,
  taskPod,
} from '../support/objects.js';
import { actionsOf, phasesOf } from '../support/outcomes.js';
import { faultProxy } from '../support/proxy.js';
import { sandbox } from '../support/sandbox.js';

const v1 = [configMap('settings', { a: '1', b: '1' }), secret('db', { password: 'first-password' }), deployment('web')];
const v2 = [
  configMap('settings', { a: '2', c: '2' }),
  secret('db', { password: 'second-password' }),
  deployment('web', { containers: server({ image: MISSING_IMAGE }) }),
  configMap('added'),
];

async function stateOf(box) {
  const { items } = JSON.parse(
    await box.kubectl('get', 'configmap/settings', 'secret/db', 'deployment/web', '--output=json'),
  );
  return items.map(({ data, spec, metadata }) => [
    data,
    spec,
    metadata.annotations?.['kubectl.kubernetes.io/last-applied-configuration'],
  ]);
}

describe('deploy --rollback-on-failure', () => {
  for (const flags of [[], ['--server-side']]) {
    it(`puts back what a failed deploy changed, deletes nothing, and still fails ${flags}`, async () => {
      const box = await sandbox();
      exits(0, await box.deploy([v1, configMap('dropped')], ...flags));
      const before = await stateOf(box);

      const run = exits(1, await box.deploy(v2, '--rollback-on-failure', ...flags));
      assert.equal(phasesOf(run).at(-1), 'rollback');
      const web = run.resource('Deployment/web');
      assert.deepEqual([web.verdict, web.reason, web.rolledBack], ['failed', 'ImageNotFound', true]);
      assert.deepEqual(await stateOf(box), before);
      assert.deepEqual(await box.names('configmaps'), ['added', 'dropped', 'kube-root-ca.crt', 'settings']);

      const same = exits(0, await box.deploy(v1, '--no-prune', ...flags));
      assert.deepEqual(Object.values(actionsOf(same)), ['unchanged', 'unchanged', 'unchanged']);
      exits(0, await box.deploy(v2, '--no-verify-result', ...flags));
    });
  }

  it('puts configuration back after a failed migration, and says that the migration is not undone', async () => {
    const box = await sandbox();
    exits(0, await box.deploy(v1[0]));
    const run = exits(1, await box.deploy([v2[0], taskPod('migrate', 'exit 1')], '--rollback-on-failure'));
    assert.match(run.stderr, /does not undo migrations/);
    assert.deepEqual((await box.get('configmap/settings')).data, v1[0].data);
  });

  for (const engine of ['native', 'kubectl']) {
    it(`leaves what someone changed between the plan and the write, with the ${engine} engine`, async () => {
      const box = await sandbox();
      await box.apply(v1[0]);
      const late = configMap('settings', v2[0].data, annotated({ phase: 'predeploy', weight: 1 }));
      const failing = taskPod('check', 'exit 1', { metadata: annotated({ weight: 2 }) });
      const run = await heldDeploy(
        box,
        [configMap('first'), late, failing],
        ['--rollback-on-failure', `--engine=${engine}`],
      );
      await box.kubectl('patch', 'configmap/settings', '--patch={"data":{"theirs":"1"}}');
      run.resume();
      assert.equal(exits(1, await run.done).resource('ConfigMap/settings').rolledBack, true);
      assert.deepEqual((await box.get('configmap/settings')).data, { ...v1[0].data, theirs: '1' });
    });
  }

  for (const next of [['--server-side'], []]) {
    it(`lets the next deploy converge after SIGTERM in a server-side rollback, with flags [${next}]`, async () => {
      const [box, proxy] = await Promise.all([sandbox(), faultProxy()]);
      exits(0, await box.deploy(v1[0], '--server-side'));
      const flags = ['--server-side', '--rollback-on-failure'];
      const run = box.start('deploy', [v2[0], taskPod('migrate', 'exit 1')], flags, { env: proxy.env });
      async function stop() {
        run.kill('SIGTERM');
        await run.done;
      }
      proxy.decide = ({ query }) => (query.fieldManager === 'davit-rollback' ? { after: stop } : undefined);
      exits(143, await run.done);
      assert.deepEqual((await box.get('configmap/settings')).data, v1[0].data);

      exits(0, await box.deploy(configMap('settings', { a: '3' }), ...next));
      assert.deepEqual((await box.get('configmap/settings')).data, { a: '3' });
    });
  }

  it("leaves someone's hotfix alone, and says so", async () => {
    const box = await sandbox();
    exits(0, await box.deploy(deployment('web')));
    const check = taskPod('check', `echo began; ${GATE}; exit 1`, { metadata: annotated({ phase: 'postdeploy' }) });
    const running = box.start('deploy', [deployment('web', { release: 2 }), check], ['--rollback-on-failure']);
    await running.printed(/began/);
    await box.kubectl('set', 'env', 'deployment/web', 'HOTFIX=1');
    await openGate(box, 'check');
    assert.match(exits(1, await running.done).stderr, /someone else changed it.*not rolled back/);
    assert.equal((await box.get('deployment/web')).spec.template.spec.containers[0].env.at(-1).name, 'HOTFIX');
  });

  it('names what it changed and does not put back', async () => {
    const box = await sandbox();
    await box.apply(service('web', { selector: { release: '1' } }));
    const run = await box.deploy(service('web'), '--rollback-on-failure', '--global-timeout=1s');
    assert.match(exits(70, run).stderr, /Changed, and not rolled back: Service\/web/);
  });

  it('does not act on an interrupt', async () => {
    const box = await sandbox();
    exits(0, await box.deploy(v1[0]));
    const running = box.start('deploy', [v2[0], taskPod('migrate', 'sleep 3600')], ['--rollback-on-failure']);
    await running.printed(/Pod\/migrate created/);
    running.kill('SIGINT');
    exits(130, await running.done);
    assert.deepEqual((await box.get('configmap/settings')).data, v2[0].data);
  });
});
