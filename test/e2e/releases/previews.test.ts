import assert from 'node:assert/strict';
import { exits } from '../../support/davit.js';
import { claim, configMap, deployment, service } from '../../support/objects.js';
import { until } from '../../support/until.js';
import { errorsOf, plannedBy, releaseBox, settings, warningsOf } from './support.js';

const phaseOf = (box) =>
  box.kubectl('get', 'namespace', box.namespace, '--ignore-not-found', '--output=jsonpath={.status.phase}');

/** Kubernetes creates a claim for its pod, and leaves that behind when the StatefulSet is deleted. */
function database() {
  const { spec, ...rest } = deployment('database', { pod: { schedulerName: 'none' } });
  return {
    ...rest,
    kind: 'StatefulSet',
    spec: { ...spec, serviceName: 'database', volumeClaimTemplates: [claim('data')] },
  };
}

describe('a preview environment', () => {
  it("comes and goes in two commands, with a StatefulSet's claim, and can be deleted twice", async () => {
    const box = await releaseBox({ create: false });
    const manifests = [settings(1), database(), service('database')];
    assert.equal(exits(0, await box.deploy(manifests, '--create-namespace', '--no-verify-result')).result.revision, 1);
    await until(() => box.get('persistentvolumeclaim/data-database-0'));

    const run = exits(0, await box.run('delete', '--yes', '--prune-data'));
    assert.equal(run.resource(`Namespace/${box.namespace}`).action, 'pruned');
    assert.equal(await phaseOf(box), '');
    assert.match(warningsOf(exits(0, await box.run('delete', '--yes', '--prune-data'))).join(), /does not exist/);
  });

  it('is planned by diff --create-namespace, which creates nothing', async () => {
    const box = await releaseBox({ create: false });
    assert.match(errorsOf(exits(1, await box.deploy(settings(1)))), /does not exist.*--create-namespace/);
    const run = exits(0, await box.start('diff', settings(1), ['--create-namespace']).done);
    assert.deepEqual(plannedBy(run), { [`Namespace/${box.namespace}`]: 'created', 'ConfigMap/settings': 'created' });
    assert.equal(await phaseOf(box), '');
  });

  it("keeps its namespace if that holds someone else's object, and names it", async () => {
    const box = await releaseBox({ create: false });
    exits(0, await box.deploy(settings(1), '--create-namespace', '--inventory=shop'));
    await box.apply(configMap('theirs'));

    const run = exits(0, await box.run('delete', '--yes', '--prune-data'));
    const { action, message } = run.resource(`Namespace/${box.namespace}`);
    assert.equal(action, 'prune-skipped');
    assert.match(message, /also holds ConfigMap\/theirs/);
    assert.deepEqual([await box.version(), await box.records(), await phaseOf(box)], [undefined, [], 'Active']);
  });

  it('keeps a namespace that was there before --create-namespace', async () => {
    const box = await releaseBox();
    exits(0, await box.deploy(settings(1), '--create-namespace'));
    exits(0, await box.run('delete', '--yes', '--prune-data'));
    assert.deepEqual([await box.version(), await phaseOf(box)], [undefined, 'Active']);
  });
});
