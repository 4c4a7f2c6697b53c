import assert from 'node:assert/strict';
import { exits } from '../support/davit.js';
import { annotated, container, job, taskPod } from '../support/objects.js';
import { sandbox } from '../support/sandbox.js';
import { until } from '../support/until.js';

const proxy = container('proxy', 'exec sleep 3600');
const beside = (script, directives) => ({
  metadata: annotated(directives),
  pod: { containers: [container('main', script), proxy] },
});
const noneRunning = (box) =>
  until(async () => (await box.names('pods', { fieldSelector: 'status.phase=Running' })).length === 0);

describe('tasks with sidecars', () => {
  for (const [kind, make] of Object.entries({ Pod: taskPod, Job: job })) {
    it(`decides a ${kind} by its main container, stops the sidecar, and remembers the outcome`, async () => {
      const box = await sandbox();
      const task = (script) =>
        make('migrate', '', beside(script, { phase: 'predeploy', 'main-container': 'main', run: 'on-change' }));
      assert.equal(exits(1, await box.deploy(task('exit 3'))).resource(`${kind}/migrate`).exitCode, 3);
      assert.equal(exits(0, await box.deploy(task('true'))).resource(`${kind}/migrate`).action, 'replaced');
      await noneRunning(box);
      const again = exits(0, await box.deploy(task('true'))).resource(`${kind}/migrate`);
      assert.deepEqual([again.action, again.verdict], ['unchanged', 'ready']);
    });
  }

  it('says which container still runs if none is named, and gets past that task once one is', async () => {
    const box = await sandbox();
    const running = box.start('deploy', taskPod('migrate-', '', beside('true', {})));
    await running.printed(/proxy.* still run|still run.*proxy/);
    running.kill('SIGINT');
    await running.done;
    exits(0, await box.deploy(taskPod('migrate-', '', beside('true', { 'main-container': 'main' }))));
    await noneRunning(box);
  });

  it('says what a Job cannot do with a sidecar that never exits', async () => {
    const spec = { completions: 2, backoffLimit: 3 };
    const run = await (await sandbox()).deploy(
      job('shards', '', { ...beside('true', { 'main-container': 'main' }), spec }),
    );
    assert.match(exits(1, run).stderr, /first failure ends the Job[\s\S]*later completions could never start/);
  });

  it('leaves a Job alone that it does not wait for', async () => {
    const box = await sandbox();
    exits(
      0,
      await box.deploy(
        job('backfill', '', beside('sleep 3600', { 'main-container': 'main', 'required-rollout': 'none' })),
      ),
    );
    assert.equal((await box.get('job/backfill')).spec.suspend, false);
  });

  it('needs no annotation for a native sidecar', async () => {
    const box = await sandbox();
    exits(
      0,
      await box.deploy(
        taskPod('migrate', 'true', { pod: { initContainers: [{ ...proxy, restartPolicy: 'Always' }] } }),
      ),
    );
  });
});
