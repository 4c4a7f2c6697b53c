// Scenarios that every apply mode must pass. Each mode has its own test file, so that they run in parallel.
import assert from 'node:assert/strict';
import { exits } from './davit.js';
import { writesOf } from './gates.js';
import { annotated, configMap, deployment, secret, service, taskPod } from './objects.js';
import { actionsOf, logOf, phasesOf, positionOf } from './outcomes.js';
import { faultProxy } from './proxy.js';
import { sandbox } from './sandbox.js';

export function coreScenarios(flags, { created = 'created', configured = 'configured' } = {}) {
  const shop = ({ release, migration = `echo migrating to ${release}` }) => [
    configMap('settings', { release: `${release}` }),
    taskPod('migrate-', migration),
    deployment('web', { release }),
    service('web'),
  ];
  const idle = (name, options = {}) => deployment(name, { ...options, spec: { replicas: 0 } });

  it('migrates, rolls out and prunes, and leaves the running version alone when a migration fails', async () => {
    const box = await sandbox();
    const first = exits(0, await box.deploy([shop({ release: 1 }), configMap('legacy')], ...flags));
    const [migration] = await box.names('pods', { labelSelector: '!app' });
    assert.deepEqual(actionsOf(first), {
      'ConfigMap/settings': created,
      'ConfigMap/legacy': created,
      [`Pod/${migration}`]: 'created',
      'Deployment/web': created,
      'Service/web': created,
    });
    assert.deepEqual(logOf(first), ['migrating to 1']);
    assert(positionOf(first, 'verdict', `Pod/${migration}`) < positionOf(first, 'action', 'Deployment/web'));

    const broken = exits(
      1,
      await box.deploy(shop({ release: 2, migration: 'echo "no such column"; exit 1' }), ...flags),
    );
    assert.match(broken.stderr, /Result: FAILURE[\s\S]*no such column/);
    assert.equal(broken.resource('Deployment/web').action, 'not-attempted');
    assert.equal((await box.get('deployment/web')).spec.template.metadata.labels.release, '1');
    assert(await box.get('configmap/legacy'));

    const mended = exits(0, await box.deploy(shop({ release: 3 }), ...flags));
    assert.deepEqual(phasesOf(mended), ['validate', 'predeploy', 'apply', 'rollout', 'prune']);
    assert.equal(mended.resource('Deployment/web').action, configured);
    assert.equal(mended.resource('ConfigMap/legacy').action, 'pruned');
    assert.equal((await box.get('deployment/web')).status.updatedReplicas, 1);
    assert.equal((await box.names('pods', { labelSelector: '!app' })).length, 1);
    assert.match(mended.stderr, /4 applied \(.*1 unchanged.*\), 3 pruned/);
  });

  it('writes nothing but its lock when nothing has changed', async () => {
    const box = await sandbox();
    const set = [configMap('settings'), secret('db', { password: 'swordfish' }), idle('web'), service('web')];
    exits(0, await box.deploy(set, ...flags));
    const proxy = await faultProxy();
    const again = exits(0, await box.start('deploy', set, flags, { env: proxy.env }).done);
    assert.deepEqual(new Set(Object.values(actionsOf(again))), new Set(['unchanged']));
    assert.deepEqual(writesOf(proxy), []);
  });

  it('removes the fields that left the manifest, and keeps those that others added', async () => {
    const box = await sandbox();
    exits(0, await box.deploy(configMap('settings', { kept: '1', dropped: '1' }), ...flags));
    await box.kubectl('patch', 'configmap/settings', '--patch={"data":{"theirs":"1"}}');
    exits(0, await box.deploy(configMap('settings', { kept: '2' }), ...flags));
    assert.deepEqual((await box.get('configmap/settings')).data, { kept: '2', theirs: '1' });
  });

  it('creates, replaces and force-replaces where an annotation says so, and prunes all three', async () => {
    const box = await sandbox();
    const methods = ['create', 'replace', 'replace-force'];
    const set = (release) =>
      methods.map((method) => idle(method, { release, metadata: annotated({ 'deploy-method-override': method }) }));
    const live = async () => await box.list('deployments');
    assert.deepEqual(phasesOf(exits(0, await box.deploy(set(1), ...flags))), ['validate', 'create-replace', 'rollout']);
    const before = await live();

    const second = exits(0, await box.deploy(set(2), ...flags));
    assert.deepEqual(Object.values(actionsOf(second)), ['unchanged', 'replaced', 'replaced']);
    const after = await live();
    assert.deepEqual(
      after.map(({ spec }) => spec.template.metadata.labels.release),
      ['1', '2', '2'],
    );
    assert.deepEqual(
      after.map(({ metadata }, i) => metadata.uid === before[i].metadata.uid),
      [true, true, false],
    );

    exits(0, await box.deploy(configMap('settings'), ...flags));
    assert.deepEqual(await box.names('deployments'), []);
  });

  it('places a misspelt field, and then writes and prunes nothing', async () => {
    const box = await sandbox();
    exits(0, await box.deploy([configMap('settings'), configMap('dropped'), idle('web')], ...flags));
    const misspelt = 'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\ndatta: {key: value}';
    const run = exits(1, await box.deploy([misspelt, configMap('new'), idle('web', { release: 2 })], ...flags));
    assert.match(run.stderr, /<stdin>:5 +ConfigMap\/settings: unknown field "datta"/);
    assert.deepEqual(await box.names('configmaps'), ['dropped', 'kube-root-ca.crt', 'settings']);
    assert.equal((await box.get('deployment/web')).metadata.generation, 1);
  });
}
