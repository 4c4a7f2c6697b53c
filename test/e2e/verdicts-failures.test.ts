import assert from 'node:assert/strict';
import { exits } from '../support/davit.js';
import { container, deployment, MISSING_IMAGE, server } from '../support/objects.js';
import { sandbox } from '../support/sandbox.js';

// A failure that came only with the timeout would exit 70, not 1.
const IMPATIENT = ['--failure-grace', '2s', '--global-timeout', '200s'];

describe('a release that does not work', () => {
  it('fails on a Deployment that was paused by hand, and says how to resume it', async () => {
    const box = await sandbox();
    await box.apply(deployment('web', { spec: { replicas: 0 } }));
    await box.kubectl('rollout', 'pause', 'deployment/web');
    const run = exits(1, await box.deploy(deployment('web', { release: 2 })));
    assert.equal(run.resource('Deployment/web').reason, 'Paused');
    assert.match(run.stderr, /kubectl rollout resume deployment\/web/);
  });

  it('fails a container with no probe that exits after a second, and does so again when repeated', async () => {
    const box = await sandbox();
    const crashing = deployment('web', { containers: container('app', 'echo "no such table"; sleep 1; exit 3') });
    // A busy node is slow to notice an exit, so the settle time is generous.
    const deploy = () => box.deploy(crashing, ...IMPATIENT, '--settle', '20s');

    const run = exits(1, await deploy());
    const { verdict, reason, exitCode, explanation } = run.resource('Deployment/web');
    assert.deepEqual([verdict, reason, exitCode], ['failed', 'CrashLoop', 3]);
    assert.deepEqual(explanation.logs[0].lines, ['no such table']);

    const again = exits(1, await deploy()).resource('Deployment/web');
    assert.deepEqual([again.action, again.reason], ['unchanged', 'CrashLoop']);
  });

  it('fails a missing image without any grace, and passes the way back', async () => {
    const box = await sandbox();
    exits(0, await box.deploy(deployment('web')));
    const typo = deployment('web', { containers: server({ image: MISSING_IMAGE }) });
    const run = exits(1, await box.deploy(typo, '--failure-grace', '10m'));
    assert.equal(run.resource('Deployment/web').reason, 'ImageNotFound');
    exits(0, await box.deploy(deployment('web'), ...IMPATIENT));
  });
});
