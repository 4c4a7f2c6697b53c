import assert from 'node:assert/strict';
import { GATE, openGate } from '../../support/gates.js';
import { container, job, taskPod } from '../../support/objects.js';
import { sandbox } from '../../support/sandbox.js';
import { observing } from '../../support/waiter.js';

const task = { task: true };
const numbers = (last) => Array.from({ length: last }, (_, index) => `${index + 1}`);

describe('waiting for a task', () => {
  it('shows the whole log of a Pod that ended unseen, init container first, before the verdict', async () => {
    const box = await sandbox();
    const order = [];
    const readSecretsOf = async () => void order.push(`masked after ${logs().length} lines`);
    const { waiter, write, logs, events } = await observing(box, { readSecretsOf });
    const targets = await write(
      taskPod('migrate', 'seq 2000', { pod: { initContainers: [container('init', 'echo first')] } }),
      task,
    );
    await box.kubectl('wait', 'pod/migrate', '--for=jsonpath={.status.phase}=Succeeded', '--timeout=120s');

    assert.deepEqual(await waiter.waitForHealth('predeploy', targets), [
      { verdict: 'ready', message: 'completed', exitCode: 0 },
    ]);
    assert.deepEqual(logs(), ['first', ...numbers(2000)]);
    assert.equal(events.at(-1).type, 'verdict');
    assert.deepEqual(order, ['masked after 0 lines', 'masked after 0 lines']);
  });

  it('shows each run of a container that restarts', async () => {
    const { judge, logs } = await observing(await sandbox());
    const main = container('main', 'echo >> /state/runs; n=$(wc -l < /state/runs); echo run $n; sleep 2; [ $n = 2 ]', {
      volumeMounts: [{ name: 'state', mountPath: '/state' }],
    });
    const pod = { restartPolicy: 'OnFailure', containers: [main], volumes: [{ name: 'state', emptyDir: {} }] };
    assert.equal((await judge(taskPod('migrate', '', { pod }), task)).verdict, 'ready');
    assert.deepEqual(logs(), ['run 1', 'run 2']);
  });

  it("shows each of a Job's pods, and explains the failure with the last", async () => {
    const { judge, logs } = await observing(await sandbox());
    const { reason, exitCode, explanation } = await judge(
      job('migrate', 'hostname; exit 4', { spec: { backoffLimit: 1 } }),
      task,
    );
    assert.deepEqual([reason, exitCode], ['BackoffLimitExceeded', 4]);
    assert.equal(new Set(logs()).size, 2);
    assert.deepEqual(explanation.logs, [{ pod: logs()[1], container: 'main', lines: [logs()[1]] }]);
  });

  it('ends with the main container, and keeps what the sidecar has said', async () => {
    const box = await sandbox();
    const { judge, logs, said } = await observing(box);
    const containers = [container('main', `${GATE}; echo done`), container('proxy', 'echo up; exec sleep 600')];
    const [{ verdict }] = await Promise.all([
      judge(job('migrate', '', { pod: { containers } }), { ...task, directives: { mainContainer: 'main' } }),
      said(/^up$/).then(() => openGate(box, 'migrate')),
    ]);
    assert.deepEqual([verdict, logs('main'), logs('proxy')], ['ready', ['done'], ['up']]);
  });

  it('fails one that is deleted although it exits 0, and follows the other to its end', async () => {
    const box = await sandbox();
    const { waiter, write, said } = await observing(box);
    const obliging = taskPod('cut-short', 'trap "exit 0" TERM; echo started; sleep 600 & wait');
    const patient = taskPod('other', GATE);
    const waiting = waiter.waitForHealth('predeploy', await write([obliging, patient], task));
    await said(/^started$/);
    await box.kubectl('delete', 'pod/cut-short', '--wait=false');
    await said(/deleted/);
    await openGate(box, 'other');
    const [first, second] = await waiting;
    assert.deepEqual([first.reason, second.verdict], ['Deleted', 'ready']);
  });
});
