import assert from 'node:assert/strict';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { action, startAction } from '../support/action.js';
import { binary } from '../support/binary.js';
import { tempDir } from '../support/cleanup.js';
import { exits } from '../support/davit.js';
import { lockHolders } from '../support/gates.js';
import { configMap, deployment } from '../support/objects.js';
import { sandbox, toYaml } from '../support/sandbox.js';
import { until } from '../support/until.js';

describe('the GitHub Action, with the executable', () => {
  it('gives the status and revision of a deploy, a failure and a cancel, and keeps all that davit prints', async () => {
    const [box, executable, cwd] = [await sandbox(), await binary(), await tempDir()];
    async function step(command, manifests) {
      await writeFile(join(cwd, 'app.yaml'), toYaml(manifests));
      const args = [box.namespace, box.context, '-f', 'app.yaml'].join('\n');
      return startAction({ executable, command, args }, { cwd });
    }
    const run = async (command, manifests) => (await step(command, manifests)).done;

    const deployed = exits(0, await run('deploy --output json', configMap('a', { colour: 'red' })));
    assert.deepEqual(deployed.outputs, { status: 'success', revision: '1', targets: '[]' });
    assert.match(deployed.stderr, /^::group::.*Result: SUCCESS/ms);
    assert.match(deployed.summary, /### Result: SUCCESS/);

    const diff = exits(0, await run('diff', configMap('a', { colour: 'blue' })));
    assert.match(diff.stdout, /colour: red.*colour: blue/s);

    const invalid = exits(1, await run('deploy', { ...configMap('a'), dta: {} }));
    assert.deepEqual(invalid.outputs, { status: 'failure', revision: '', targets: '[]' });
    assert.match(invalid.stderr, /^::error file=app.yaml,/m);

    const stuck = await step('deploy', deployment('web', { pod: { nodeSelector: { disk: 'none' } } }));
    await until(() => box.get('deployment/web'));
    assert.equal((await lockHolders(box)).length, 1);
    // The runner signals only the process that it started.
    stuck.kill('SIGINT');
    assert.deepEqual(exits(130, await stuck.done).outputs, { status: 'interrupted', revision: '2', targets: '[]' });
    assert.deepEqual(await lockHolders(box), []);
  });

  it('gives the revision of a single target, and the status of each of several', async () => {
    const [eu, us, executable] = [await sandbox(), await sandbox(), await binary()];
    const place = ({ context, namespace }) => ({ context, namespace });
    const config = { name: 'shop', defaults: { filenames: ['app.yaml'] }, targets: { eu: place(eu), us: place(us) } };
    const cwd = await tempDir({ 'davit.yaml': toYaml(config), 'app.yaml': toYaml(configMap('a')) });
    const run = async (command) => exits(0, await action({ executable, command }, { cwd })).outputs;
    const listed = (...names) => JSON.stringify(names.map((name) => ({ name, status: 'success', revision: 1 })));

    assert.deepEqual(await run('deploy --target eu'), { status: 'success', revision: '1', targets: listed('eu') });
    assert.deepEqual(await run('deploy --all-targets'), {
      status: 'success',
      revision: '',
      targets: listed('eu', 'us'),
    });
  });
});
