import assert from 'node:assert/strict';
import { afterTest } from '../../support/cleanup.js';
import { davit, exits } from '../../support/davit.js';
import { adminEntries, writeKubeconfig } from '../../support/kubeconfig.js';
import { role } from '../../support/objects.js';
import { kubectl, toYaml } from '../../support/sandbox.js';
import { errorsOf, outline, releaseBox } from './support.js';

describe('the releases of global-deploy', () => {
  it("are kept in the context's namespace, where history, rollback and delete reach them", async () => {
    const box = await releaseBox();
    const { namespace: set, context } = box;
    const selector = `--selector=set=${set}`;
    const env = { KUBECONFIG: await writeKubeconfig({ ...(await adminEntries()), namespace: set }) };
    afterTest(() => kubectl(['delete', 'clusterroles', selector]));
    const live = async () => (await kubectl(['get', 'clusterroles', selector, '--output=name'])).match(/\w+$/gm);
    for (const names of [['a'], ['a', 'b']]) {
      const roles = names.map((name) => ({ ...role(`${set}-${name}`, { labels: { set } }), kind: 'ClusterRole' }));
      const args = ['global-deploy', context, '-f', '-', '--output', 'json', selector];
      assert.equal(exits(0, await davit(args, { input: toYaml(roles), env })).result.revision, names.length);
    }

    assert.match(errorsOf(exits(1, await box.run('rollback'))), new RegExp(`--selector set=${set} --global`));
    assert.deepEqual(outline(await box.releases(selector)), ['1 success', '2 success']);
    assert.equal(exits(0, await box.run('rollback', selector, '--global')).result.revision, 3);
    assert.deepEqual(await live(), ['a']);

    exits(0, await box.run('delete', selector, '--global', '--yes'));
    assert.equal(await live(), null);
    assert.deepEqual(await box.records(), []);
  });
});
