import assert from 'node:assert/strict';
import { exits } from '../../support/davit.js';
import { annotated, claim, configMap } from '../../support/objects.js';
import { faultProxy } from '../../support/proxy.js';
import { errorsOf, plannedBy, releaseBox, settings, warningsOf } from './support.js';

const configMapsIn = async (box) => (await box.names('configmaps')).filter((name) => name !== 'kube-root-ca.crt');

describe('davit delete', () => {
  it('only prints its plan without --yes', async () => {
    const [box, proxy] = await Promise.all([releaseBox(), faultProxy()]);
    exits(0, await box.deploy(settings(1)));
    const run = exits(1, await box.runWith(proxy.env, 'delete'));
    assert.deepEqual(plannedBy(run), { 'ConfigMap/settings': 'pruned', 'ConfigMap/davit-history-namespace': 'pruned' });
    assert.match(errorsOf(run), /Nothing was deleted.*--yes/);
    assert(!proxy.requests.some(({ write }) => write));
  });

  for (const flags of [[], ['--inventory=shop']]) {
    it(`leaves what is marked to be kept, and a claim until --prune-data ${flags}`, async () => {
      const box = await releaseBox();
      const kept = configMap('kept', {}, annotated({ prune: false }));
      exits(0, await box.deploy([settings(1), kept, claim('data')], '--no-verify-result', ...flags));

      const run = exits(0, await box.run('delete', '--yes'));
      const reasons = ['ConfigMap/kept', 'PersistentVolumeClaim/data'].map((ref) => run.resource(ref).reason);
      assert.deepEqual(reasons, ['KeepMarker', 'Data']);
      assert.deepEqual([await box.version(), await box.records()], [undefined, []]);
      assert.deepEqual(await box.names('persistentvolumeclaims'), ['data']);

      const [, command, , , ...advised] = /davit delete .*--prune-data.*/.exec(run.stderr)[0].split(' ');
      exits(0, await box.run(command, ...advised));
      assert.deepEqual(await box.names('persistentvolumeclaims,leases'), []);
      assert.deepEqual(await configMapsIn(box), ['kept']);
    });
  }

  it('exits 70 on a finalizer, names it, and keeps the history until it can finish', async () => {
    const box = await releaseBox();
    exits(0, await box.deploy([settings(1), configMap('held', {}, { finalizers: ['example.com/hold'] })]));
    const run = exits(70, await box.run('delete', '--yes', '--timeout=1s'));
    assert.match(errorsOf(run), /example\.com\/hold/);
    assert.equal((await box.records()).length, 2);

    await box.kubectl('patch', 'configmap/held', '--type=merge', '--patch={"metadata":{"finalizers":null}}');
    exits(0, await box.run('delete', '--yes'));
    assert.deepEqual([await configMapsIn(box), await box.records()], [[], []]);
  });

  it('leaves the neighbours alone, also when it is repeated', async () => {
    const box = await releaseBox();
    exits(0, await box.deploy(configMap('posts'), '--inventory=blog'));
    exits(0, await box.deploy(settings(1), '--inventory=shop'));
    await box.apply(configMap('by-hand'));
    assert.match(errorsOf(exits(1, await box.run('delete', '--yes'))), /--inventory blog\n {2}--inventory shop/);

    exits(0, await box.run('delete', '--yes', '--inventory=shop'));
    const again = exits(0, await box.run('delete', '--yes', '--inventory=shop'));
    assert.match(warningsOf(again).join(), /nothing to delete/);
    assert.deepEqual(await configMapsIn(box), ['blog', 'by-hand', 'posts']);
    assert.equal((await box.records()).length, 2);
  });

  it('takes what a deploy would own if there is no history, and leaves a namespace that it did not create', async () => {
    const box = await releaseBox();
    await box.apply(settings(1));
    await box.apply(configMap('theirs'), '--server-side', '--field-manager=someone');
    const run = exits(0, await box.run('delete', '--yes', '--prune-data'));
    assert.match(warningsOf(run).join(), /No release is recorded, so the set is all that was applied/);
    assert.deepEqual(await configMapsIn(box), ['theirs']);
    assert.equal(await box.kubectl('get', 'namespace', box.namespace, '--output=jsonpath={.status.phase}'), 'Active');
  });
});
