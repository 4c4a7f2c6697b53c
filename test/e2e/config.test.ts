import assert from 'node:assert/strict';
import { exits } from '../support/davit.js';
import { GATE, openGate } from '../support/gates.js';
import { annotated, configMap, deployment, job, secret, server } from '../support/objects.js';
import { sandbox } from '../support/sandbox.js';

const RESTART = '--restart-on-config-change';
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
const MODES = { 'client-side': [], 'server-side': ['--server-side'], 'the kubectl engine': ['--engine=kubectl'] };

function shop({ mode = 'good', password = 'first-password', unused = 'a', metadata = {} } = {}) {
  const containers = server({
    command: ['sh', '-c', 'test "$MODE" != fatal && exec httpd -f -p 8080'],
    envFrom: [{ configMapRef: { name: 'settings' } }],
    env: [{ name: 'PASSWORD', valueFrom: { secretKeyRef: { name: 'database', key: 'password' } } }],
  });
  return [
    configMap('settings', { MODE: mode }),
    secret('database', { password, unused }),
    deployment('web', { containers, metadata }),
  ];
}

const verdictOf = (run) => [run.resource('Deployment/web').verdict, run.resource('Deployment/web').reason];
const actionsOf = (run) => [...new Set(run.result.resources.map(({ action }) => action))];
const warningsOf = (run) => run.events.filter(({ level }) => level === 'warning').map(({ message }) => message);
const templateOf = async (box) => (await box.get('deployment/web')).spec.template;

/** The environment of the one pod that is not stopping. */
async function environmentOf(box) {
  const pods = await box.list('pods', { labelSelector: 'app=web' });
  const [pod, ...others] = pods.filter(({ metadata }) => !metadata.deletionTimestamp);
  assert.equal(others.length, 0);
  return box.kubectl('exec', pod.metadata.name, '--', 'sh', '-c', 'echo $MODE $PASSWORD');
}

describe('changed configuration', () => {
  for (const [name, flags] of Object.entries(MODES)) {
    it(`is reported, or restarts the pods, or is rolled back, with ${name}`, async () => {
      const box = await sandbox();
      const deploy = (manifests, ...more) => box.deploy(manifests, ...flags, ...more);
      exits(0, await deploy(shop()));
      const stale = exits(0, await deploy(shop({ mode: 'better' })));
      assert.deepEqual(verdictOf(stale), ['unverified', 'StaleConfig']);
      assert.equal(await environmentOf(box), 'good first-password');

      const current = { mode: 'better', password: 'second-password' };
      const preview = exits(0, await box.start('diff', shop(current), [...flags, RESTART]).done);
      const { message } = preview.events.find(({ reason }) => reason === 'ConfigChanged');
      assert.equal(message, 'restarts its pods, for the new values of Secret/database (password)');
      assert.deepEqual(verdictOf(exits(0, await deploy(shop(current), RESTART))), ['ready', undefined]);
      assert.equal(await environmentOf(box), 'better second-password');
      const template = await templateOf(box);

      const rollBack = [RESTART, '--rollback-on-failure', '--failure-grace=1s'];
      const fatal = exits(1, await deploy(shop({ mode: 'fatal', password: 'third-password' }), ...rollBack));
      assert.equal(fatal.result.resources.filter(({ rolledBack }) => rolledBack).length, 3);
      assert.deepEqual(await templateOf(box), template);
      assert.deepEqual(actionsOf(exits(0, await deploy(shop(current), RESTART))), ['unchanged']);

      // Neither an unused key nor a write without the flag touches the pod template.
      const last = shop({ ...current, unused: 'b', metadata: { labels: { team: 'shop' } } });
      exits(0, await deploy(shop({ ...current, unused: 'b' }), RESTART));
      exits(0, await deploy(last));
      assert.deepEqual(await templateOf(box), template);

      const objects = () => Promise.all(['configmap/settings', 'secret/database', 'deployment/web'].map(box.get));
      const before = await objects();
      for (const { metadata } of before)
        assert.doesNotMatch(metadata.annotations?.[LAST_APPLIED] ?? '', /state\.davit/);
      await box.apply(last, ...(name === 'server-side' ? ['--server-side'] : []));
      const contentOf = ({ metadata: { annotations }, data, spec }) => ({ annotations, data, spec });
      assert.deepEqual((await objects()).map(contentOf), before.map(contentOf));
    });
  }

  it('is not stale in a pod that has started since the write', async () => {
    const box = await sandbox();
    exits(0, await box.deploy(shop()));
    // A start counts only from two seconds after the write.
    const migrate = job('migrate', `sleep 2; echo migrating; ${GATE}`, { metadata: annotated({ phase: 'predeploy' }) });
    const run = box.start('deploy', [...shop({ mode: 'better' }), migrate]);
    await run.printed(/migrating/);
    await box.kubectl('delete', 'pods', '--selector=app=web');
    await openGate(box, 'migrate');
    assert.deepEqual(verdictOf(exits(0, await run.done)), ['ready', undefined]);
    assert.equal(await environmentOf(box), 'better first-password');
  });

  it('does not pass the pods of an immutable ConfigMap that is recreated, and advises a new name', async () => {
    const box = await sandbox();
    const frozen = (mode, annotations = {}) => {
      const [settings, ...rest] = shop({ mode });
      return [{ ...settings, metadata: { ...settings.metadata, annotations }, immutable: true }, ...rest];
    };
    exits(0, await box.deploy(frozen('good')));
    const refused = exits(1, await box.deploy(frozen('better')));
    assert.match(refused.stderr, /give the object a new name/);
    assert.doesNotMatch(refused.stderr, /replace-force/);

    const forced = frozen('better', { 'davit/deploy-method-override': 'replace-force' });
    const run = exits(0, await box.deploy(forced, RESTART));
    assert.deepEqual(verdictOf(run), ['unverified', 'StaleConfig']);
    assert.match(warningsOf(run).join('\n'), /Give it a new name/);
  });

  it('warns in diff about a Secret that exists nowhere, until it does', async () => {
    const box = await sandbox();
    const [settings, database, web] = shop();
    const warnings = async () => warningsOf(exits(0, await box.start('diff', [settings, web]).done));
    assert.match((await warnings()).join(), /cannot start without Secret\/database, which is neither in the set nor/);
    await box.kubectl('create', 'secret', 'generic', database.metadata.name, '--from-literal=password=first-password');
    assert.deepEqual(await warnings(), []);
  });
});
