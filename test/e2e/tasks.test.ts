import assert from 'node:assert/strict';
import { exits } from '../support/davit.js';
import { annotated, deployment, job, taskPod } from '../support/objects.js';
import { logOf } from '../support/outcomes.js';
import { sandbox } from '../support/sandbox.js';

const predeploy = annotated({ phase: 'predeploy' });

describe('tasks', () => {
  it('fails on a Job that fails after ten seconds, shows its log, and leaves the Deployment alone', async () => {
    const box = await sandbox();
    const run = exits(
      1,
      await box.deploy([job('migrate', 'sleep 10; echo deadlock; exit 1', { metadata: predeploy }), deployment('web')]),
    );
    assert.match(run.stderr, /Result: FAILURE[\s\S]*deadlock/);
    assert.equal(run.resource('Job/migrate').exitCode, 1);
    assert.deepEqual(await box.names('deployments'), []);
  });

  it("writes after a migration's whole log, and ends only once its Job is complete", async () => {
    const box = await sandbox();
    const migrate = job('migrate', 'echo first; sleep 1; printf last', { metadata: predeploy });
    const run = exits(0, await box.deploy([migrate, deployment('web', { spec: { replicas: 0 } })]));
    const [{ status }] = await box.list('jobs');
    assert.equal(status.conditions?.at(-1).type, 'Complete');
    const told = run.events.filter(({ type }) => ['action', 'log', 'verdict'].includes(type));
    assert.deepEqual(
      told.map(({ resource, action, text, verdict }) => `${resource.name} ${action ?? text ?? verdict}`),
      ['migrate created', 'migrate first', 'migrate last', 'migrate ready', 'web created', 'web ready'],
    );
  });

  it('runs a task of a fixed name on every deploy', async () => {
    const box = await sandbox();
    const pod = taskPod('migrate', 'echo pod');
    const lines = [];
    for (const task of [
      pod,
      pod,
      ...['first', 'second'].map((word) => job('migrate', `echo ${word}`, { metadata: predeploy })),
    ]) {
      lines.push(...logOf(exits(0, await box.deploy(task))));
    }
    assert.deepEqual(lines, ['pod', 'pod', 'first', 'second']);
  });

  it('skips an on-change task only once it has succeeded with the same manifest', async () => {
    const box = await sandbox();
    const seed = (script) => taskPod('seed', script, { metadata: annotated({ run: 'on-change' }) });
    const actions = [];
    for (const [script, code] of [
      ['exit 1', 1],
      ['exit 1', 1],
      ['echo seeded', 0],
      ['echo seeded', 0],
    ]) {
      const run = exits(code, await box.deploy(seed(script)));
      actions.push(run.resource('Pod/seed').action, ...logOf(run));
    }
    assert.deepEqual(actions, ['created', 'replaced', 'replaced', 'seeded', 'unchanged']);
  });
});
