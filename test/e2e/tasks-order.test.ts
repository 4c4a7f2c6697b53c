import assert from 'node:assert/strict';
import { execa } from 'execa';
import { exits } from '../support/davit.js';
import { annotated, deployment, job, server, taskPod } from '../support/objects.js';
import { logOf, phasesOf, positionOf } from '../support/outcomes.js';
import { sandbox } from '../support/sandbox.js';
import { helmEnv } from './helm/support.js';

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

  it('starts a postdeploy check only when the old pods are gone: rolled, made anew or pruned early', async () => {
    const web = (name, release, seconds, metadata = {}) =>
      deployment(name, {
        release,
        metadata,
        pod: { terminationGracePeriodSeconds: seconds },
        containers: server({ lifecycle: { preStop: { exec: { command: ['sleep', `${seconds}`] } } } }),
      });
    const check = taskPod('check', 'true', { metadata: annotated({ phase: 'postdeploy' }) });
    const forced = annotated({ 'deploy-method-override': 'replace-force' });
    const scenario = async (next, flags = []) => {
      const box = await sandbox();
      exits(0, await box.deploy(web('web', 1, 10)));
      const running = box.start('deploy', [next, check], flags);
      await running.printed(/Pod\/check created/);
      const old = await box.names('pods', { labelSelector: 'release=1', fieldSelector: 'status.phase=Running' });
      return [old, phasesOf(exits(0, await running.done)).slice(1)];
    };
    const outcomes = await Promise.all([
      scenario(web('web', 2, 1)),
      scenario(web('web', 2, 1, forced)),
      scenario(web('shop', 2, 1), ['--prune-early']),
    ]);
    assert.deepEqual(outcomes, [
      [[], ['apply', 'rollout', 'postdeploy']],
      [[], ['create-replace', 'rollout', 'postdeploy']],
      [[], ['apply', 'prune', 'rollout', 'postdeploy']],
    ]);
  });

  it('warns of an order that it will not keep', async () => {
    const box = await sandbox();
    await box.apply(deployment('old', { spec: { replicas: 0 } }));
    const waved = job('migrate', 'true', { metadata: { annotations: { 'argocd.argoproj.io/sync-wave': '-1' } } });
    const check = taskPod('check', 'true', { metadata: annotated({ phase: 'postdeploy' }) });
    const { stderr } = exits(0, await box.start('diff', [waved, check]).done);
    assert.match(stderr, /Job\/migrate: its sync-wave has no effect/);
    assert.match(stderr, /Deployment\/old: it is pruned last, so its pods still run during postdeploy/);
  });

  it("runs a chart's hooks by weight, and skips its tests", async () => {
    const box = await sandbox();
    const chart = await execa({ env: await helmEnv() })`helm template shop fixtures/chart`;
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
