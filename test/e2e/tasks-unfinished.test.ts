import assert from 'node:assert/strict';
import { exits } from '../support/davit.js';
import { annotated, configMap, container, job, MISSING_IMAGE, taskPod } from '../support/objects.js';
import { logOf } from '../support/outcomes.js';
import { sandbox } from '../support/sandbox.js';

const predeploy = annotated({ phase: 'predeploy' });
const UNTIL_TOLD = 'echo started; until [ -e /tmp/stop ]; do sleep 0.2; done; exit 1';

describe('tasks that do not finish', () => {
  it('fails when a running migration is deleted, and does not run it again', async () => {
    const box = await sandbox();
    const running = box.start('deploy', taskPod('migrate', UNTIL_TOLD));
    await running.printed(/started/);
    await box.kubectl('delete', 'pod/migrate');
    assert.equal(exits(1, await running.done).resource('Pod/migrate').reason, 'Deleted');
    assert.deepEqual(await box.names('pods'), []);
  });

  it('fails when a Job hits its deadline', async () => {
    const box = await sandbox();
    const run = exits(
      1,
      await box.deploy(job('migrate', UNTIL_TOLD, { metadata: predeploy, spec: { activeDeadlineSeconds: 2 } })),
    );
    assert.equal(run.resource('Job/migrate').reason, 'DeadlineExceeded');
  });

  it('waits for what an earlier deploy left running, under any name, and is not decided by it', async () => {
    const box = await sandbox();
    const first = box.start('deploy', taskPod('migrate-1', UNTIL_TOLD));
    await first.printed(/started/);
    first.kill('SIGTERM');
    await first.done;

    const impatient = exits(70, await box.deploy(configMap('settings'), '--global-timeout', '2s'));
    assert.match(impatient.stderr, /Pod\/migrate-1: .*still running/);
    assert.equal(await box.get('configmap/settings'), undefined);

    const second = box.start('deploy', taskPod('migrate-2', 'echo second'));
    await second.printed(/started/);
    assert.deepEqual(await box.names('pods'), ['migrate-1']);
    // The container may be gone before exec has its answer.
    await box.kubectl('exec', 'migrate-1', '--', 'touch', '/tmp/stop').catch(() => {});
    const run = exits(0, await second.done);
    assert.deepEqual(logOf(run), ['started', 'second']);
    assert.equal(run.resource('Pod/migrate-1').action, 'pruned');
  });

  for (const [kind, make] of Object.entries({ Pod: taskPod, Job: job })) {
    it(`replaces a ${kind} that never started, also if it fills the quota`, async () => {
      const box = await sandbox();
      const quota = {
        apiVersion: 'v1',
        kind: 'ResourceQuota',
        metadata: { name: 'pods' },
        spec: { hard: { pods: '1' } },
      };
      const containers = [container('main', 'true', { image: MISSING_IMAGE })];
      exits(1, await box.deploy([quota, make('migrate-1', '', { metadata: predeploy, pod: { containers } })]));
      assert.deepEqual(
        logOf(exits(0, await box.deploy([quota, make('migrate-2', 'echo mended', { metadata: predeploy })]))),
        ['mended'],
      );
      assert.equal((await box.names('pods')).length, 1);
    });
  }

  it('gets past a migration that was left failing and restarting', async () => {
    const box = await sandbox();
    const migration = (script) => taskPod('migrate', script, { pod: { restartPolicy: 'OnFailure' } });
    exits(1, await box.deploy(migration('exit 1'), '--failure-grace', '2s'));
    const mended = exits(0, await box.deploy(migration('echo mended'), '--failure-grace', '2s'));
    assert.deepEqual(logOf(mended), ['mended']);
  });
});
