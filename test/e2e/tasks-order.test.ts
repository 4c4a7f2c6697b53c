import assert from 'node:assert/strict';
import { execa } from 'execa';
import { exits } from '../support/davit.js';
import { annotated, deployment, job, server, taskPod } from '../support/objects.js';
import { logOf, phasesOf, positionOf } from '../support/outcomes.js';
import { sandbox } from '../support/sandbox.js';

describe('the order of tasks', () => {
  it('starts a database, then the migration, then the application, in an empty namespace', async () => {
    const box = await sandbox();
    const database = deployment('db', { metadata: annotated({ phase: 'predeploy' }) });
    const seed = taskPod('seed', 'true', { metadata: annotated({ weight: 1 }) });
    const run = exits(0, await box.deploy([deployment('web'), seed, taskPod('migrate', 'true'), database]));
    const order = ['Deployment/db', 'Pod/migrate', 'Pod/seed', 'Deployment/web'];
    const moments = order.flatMap((ref) => [positionOf(run, 'action', ref), positionOf(run, 'verdict', ref)]);
    assert.deepEqual(
      moments,
      moments.toSorted((a, b) => a - b),
    );
  });

  it('starts a postdeploy check only when the old pods are gone', async () => {
    const box = await sandbox();
    const slowToStop = { terminationGracePeriodSeconds: 10 };
    const web = (release) =>
      deployment('web', {
        release,
        pod: slowToStop,
        containers: server({ lifecycle: { preStop: { exec: { command: ['sleep', '10'] } } } }),
      });
    exits(0, await box.deploy(web(1)));
    const running = box.start('deploy', [
      web(2),
      taskPod('check', 'true', { metadata: annotated({ phase: 'postdeploy' }) }),
    ]);
    await running.printed(/Pod\/check created/);
    assert.deepEqual(await box.names('pods', '--selector=release=1', '--field-selector=status.phase=Running'), []);
    assert.deepEqual(phasesOf(exits(0, await running.done)), ['validate', 'apply', 'rollout', 'postdeploy']);
  });

  it("runs a chart's upgrade hooks by weight, and skips its tests", async function () {
    const box = await sandbox();
    const chart = await execa`helm template shop fixtures/chart`.catch((error) =>
      error.code === 'ENOENT' ? this.skip() : Promise.reject(error),
    );
    const run = exits(0, await box.deploy(chart.stdout));
    assert.deepEqual(logOf(run), ['schema', 'data', 'smoke']);
    assert.equal(run.resource('Job/shop-smoke').phase, 'postdeploy');
    assert.match(run.stderr, /Pod\/shop-test: skipped/);
    assert.equal(await box.get('pod/shop-test'), undefined);
  });

  it('runs a Job of the apply phase again only if it has changed or failed', async () => {
    const box = await sandbox();
    const actions = [];
    for (const [script, code] of [
      ['true', 0],
      ['true', 0],
      ['exit 1', 1],
      ['exit 1', 1],
    ]) {
      actions.push(exits(code, await box.deploy(job('backfill', script))).resource('Job/backfill').action);
    }
    assert.deepEqual(actions, ['created', 'unchanged', 'replaced', 'replaced']);
  });
});
