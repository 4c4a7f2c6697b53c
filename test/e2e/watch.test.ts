import assert from 'node:assert/strict';
import { exits } from '../support/davit.js';
import { configMap, deployment, MISSING_IMAGE, server, taskPod } from '../support/objects.js';
import { logOf } from '../support/outcomes.js';
import { faultProxy } from '../support/proxy.js';
import { kubectl, sandbox, toYaml } from '../support/sandbox.js';

describe('davit watch', () => {
  it('judges what kubectl applied or created, and writes nothing', async () => {
    const [box, proxy] = await Promise.all([sandbox(), faultProxy()]);
    const task = taskPod('migrate-', 'echo migrated');
    await box.apply([configMap('settings'), deployment('web')]);
    await kubectl(['create', '-n', box.namespace, '-f', '-'], { input: toYaml(task) });
    const run = exits(
      0,
      await box.start('watch', [configMap('settings'), deployment('web'), task], [], { env: proxy.env }).done,
    );
    assert.deepEqual(
      run.result.resources.map(({ verdict }) => verdict),
      ['ready', 'ready', 'ready'],
    );
    assert.deepEqual(logOf(run), ['migrated']);
    assert.deepEqual(
      proxy.requests.filter(({ method }) => method !== 'GET'),
      [],
    );
  });

  it('fails on a broken rollout, and on an object that is not there', async () => {
    const box = await sandbox();
    const broken = deployment('web', { containers: server({ image: MISSING_IMAGE }) });
    await box.apply(broken);
    assert.equal(exits(1, await box.start('watch', broken).done).resource('Deployment/web').reason, 'ImageNotFound');
    assert.match(
      exits(1, await box.start('watch', configMap('absent')).done).stderr,
      /<stdin>:1 +ConfigMap\/absent: it does not exist/,
    );
  });
});
