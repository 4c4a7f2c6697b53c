import assert from 'node:assert/strict';
import { exits } from '../support/davit.js';
import { configMap, taskPod } from '../support/objects.js';
import { sandbox } from '../support/sandbox.js';
import { until } from '../support/until.js';
import { mutatePods, skipWithoutWebhooks } from '../support/webhook.js';

describe('a webhook that rewrites an immutable field of the migration Pod', () => {
  before(skipWithoutWebhooks);

  for (const engine of ['native', 'kubectl']) {
    it(`does not fail the deploy, and the next one prunes that Pod (${engine} engine)`, async () => {
      const box = await sandbox();
      await mutatePods(box.namespace, [
        { op: 'replace', path: '/spec/containers/0/command/2', value: 'echo rewritten' },
      ]);
      const deploy = async (...tasks) => exits(0, await box.deploy([configMap('app'), ...tasks], '--engine', engine));

      const first = await deploy(taskPod('migrate-', 'exit 1'), taskPod('seed', 'exit 1'));
      assert.match(first.stdout, /rewritten/);
      const pods = await box.names('pods');
      assert.equal(pods.length, 2);

      const second = await deploy();
      assert.deepEqual(
        pods.map((name) => second.resource(`Pod/${name}`).action),
        ['pruned', 'pruned'],
      );
      await until(async () => (await box.names('pods')).length === 0);
    });
  }
});
