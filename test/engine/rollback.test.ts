import assert from 'node:assert/strict';
import { ApiError, LostAnswerError } from '../../src/kube/errors.js';
import { configMap, deployment, migration, simulate } from '../sim/harness.js';
import { ends, errorsOf, isRunning, resultFor, warningsOf } from './support.js';

const good = [configMap('settings', { a: '1' }), deployment('web', { image: 'shop:1' })];
const neverReady = [configMap('settings', { a: '2' }), deployment('web', { image: 'shop:2', readyAfterMs: -1 })];
const containerOf = (sim) => sim.cluster.get('Deployment', 'web').spec.template.spec.containers[0];

/** Starts a release that never gets ready. `onRollback` intercepts each patch of the rollback. */
async function startBadRelease(sim, options = {}, onRollback = (_call, perform) => perform()) {
  ends('success', await sim.deploy(good, options));
  let isRollingBack = false;
  const run = sim.start('deploy', neverReady, {
    ...options,
    rollbackOnFailure: true,
    onEvent: ({ phase }) => (isRollingBack ||= phase === 'rollback'),
    intercept: (call, perform) =>
      isRollingBack && call.verb === 'patch' && call.kind !== 'Lease' ? onRollback(call, perform, run) : perform(),
  });
  await sim.until(() => containerOf(sim).image === 'shop:2');
  await sim.sleep(2000);
  return run;
}

describe('a rollback', () => {
  for (const serverSide of [false, true]) {
    it(`restores the old version after a timeout, with serverSide ${serverSide}`, () =>
      simulate(async (sim) => {
        const run = ends('timeout', await (await startBadRelease(sim, { serverSide })).done);
        assert.equal(resultFor(run, 'Deployment/web').rolledBack, true);
        const again = ends('success', await sim.deploy(good, { serverSide }));
        assert.deepEqual(
          again.result.resources.map(({ action }) => action),
          ['unchanged', 'unchanged'],
        );
      }));

    for (const patches of [1, 2, 3, 4]) {
      it(`converges after SIGTERM at its patch ${patches}, with serverSide ${serverSide}`, () =>
        simulate(async (sim) => {
          let sent = 0;
          const stop = async (_call, perform, run) => {
            const object = await perform();
            if (++sent === patches) run.interrupt();
            return object;
          };
          ends('interrupted', await (await startBadRelease(sim, { serverSide }, stop)).done);
          const next = [configMap('settings', { b: '3' }), deployment('web', { image: 'shop:3' })];
          ends('success', await sim.deploy(next, { serverSide }));
          assert.equal(containerOf(sim).image, 'shop:3');
          assert.deepEqual(sim.cluster.get('ConfigMap', 'settings').data, { b: '3' });
        }));
    }
  }

  it('drops the restored fields later, if it is interrupted after a switch to client-side apply', () =>
    simulate(async (sim) => {
      await sim.deploy(good, { serverSide: true });
      const bad = [configMap('settings', { b: '2' }), deployment('web', { image: 'missing' })];
      const run = sim.start('deploy', bad, { rollbackOnFailure: true });
      await sim.until(() => sim.cluster.get('ConfigMap', 'settings').data.b);
      await sim.until(() => sim.cluster.get('ConfigMap', 'settings').data.a);
      run.kill();
      ends('success', await sim.deploy([configMap('settings', { c: '3' }), good[1]]));
      assert.deepEqual(sim.cluster.get('ConfigMap', 'settings').data, { c: '3' });
    }));

  for (const serverSide of [false, true]) {
    it(`keeps a hotfix that lands just before the deploy's own write, with serverSide ${serverSide}`, () =>
      simulate(async (sim) => {
        await sim.deploy(good, { serverSide });
        const fix = { name: 'HOTFIX', value: '1' };
        const addFix = ({ spec }) => spec.template.spec.containers[0].env.push(fix);
        const intercept = ({ verb, kind, dryRun }, perform) => {
          const isDue = verb === 'patch' && kind === 'Deployment' && !dryRun && containerOf(sim).env.length === 1;
          if (isDue) sim.cluster.update('Deployment', 'web', addFix, 'ops');
          return perform();
        };
        ends('timeout', await sim.deploy(neverReady, { serverSide, rollbackOnFailure: true, intercept }));
        assert.deepEqual(containerOf(sim).env.at(-1), fix);
      }));
  }

  it("leaves someone's hotfix alone, and says so", () =>
    simulate(async (sim) => {
      const running = await startBadRelease(sim);
      const fix = { name: 'HOTFIX', value: '1' };
      sim.cluster.update('Deployment', 'web', ({ spec }) => spec.template.spec.containers[0].env.push(fix), 'ops');
      const run = await running.done;
      assert.notEqual(run.result.status, 'success');
      assert.deepEqual(containerOf(sim).env.at(-1), fix);
      assert.equal(resultFor(run, 'Deployment/web').rolledBack, undefined);
      assert.ok(
        warningsOf(run).some(({ resource, message }) => resource?.name === 'web' && /not rolled back/.test(message)),
      );
    }));

  const withSettings = (data, options) => [
    configMap('settings', data),
    deployment('web', { configMaps: ['settings'], ...options }),
  ];

  it('leaves the configuration of a workload that it leaves alone', () =>
    simulate(async (sim) => {
      await sim.deploy(withSettings({ OLD: '1' }));
      const run = sim.start('deploy', withSettings({ NEW: '1' }, { readyAfterMs: -1 }), { rollbackOnFailure: true });
      await sim.sleep(5000);
      const fix = { name: 'HOTFIX', value: '1' };
      sim.cluster.update('Deployment', 'web', ({ spec }) => spec.template.spec.containers[0].env.push(fix), 'ops');
      assert.match(warningsOf(await run.done).at(-1).message, /Deployment\/web stays on the new version and uses it/);
      assert.deepEqual(sim.cluster.get('ConfigMap', 'settings').data, { NEW: '1' });
    }));

  it('restores a workload that Reloader restarts whenever its ConfigMap changes', () =>
    simulate(async (sim) => {
      await sim.deploy(withSettings({ a: '1' }));
      const intercept = async ({ kind, verb, dryRun }, perform) => {
        const object = await perform();
        const setHash = ({ spec }) =>
          spec.template.spec.containers[0].env.splice(1, 1, {
            name: 'STAKATER_SETTINGS_CONFIGMAP',
            value: object.data.a,
          });
        if (kind === 'ConfigMap' && verb === 'patch' && !dryRun)
          sim.cluster.update('Deployment', 'web', setHash, 'reloader');
        return object;
      };
      await sim.deploy(withSettings({ a: '2' }, { image: 'missing' }), { rollbackOnFailure: true, intercept });
      assert.equal(containerOf(sim).image, 'shop:1');
    }));

  it('keeps a hotfix that lands between restoring the configuration and the workload, and says so', () =>
    simulate(async (sim) => {
      await sim.deploy(withSettings({ a: '1' }));
      const fix = { name: 'HOTFIX', value: '1' };
      const intercept = async ({ kind, verb, dryRun }, perform) => {
        const object = await perform();
        const isRestored = kind === 'ConfigMap' && verb === 'patch' && !dryRun && object.data.a === '1';
        if (isRestored && containerOf(sim).env.length === 1)
          sim.cluster.update('Deployment', 'web', ({ spec }) => spec.template.spec.containers[0].env.push(fix), 'ops');
        return object;
      };
      const bad = withSettings({ a: '2' }, { image: 'missing' });
      const run = await sim.deploy(bad, { rollbackOnFailure: true, intercept });
      assert.deepEqual(containerOf(sim).env.at(-1), fix);
      assert.match(warningsOf(run).at(-1).message, /not rolled back\. Check its ConfigMaps and Secrets/);
    }));

  it('goes back to a hotfix that a replace-force overwrote', () =>
    simulate(async (sim) => {
      const annotations = { 'davit/deploy-method-override': 'replace-force' };
      await sim.deploy([deployment('web', { annotations })]);
      const next = [deployment('web', { annotations, image: 'missing' }), migration('migrate', { runMs: 30_000 })];
      const run = sim.start('deploy', next, { rollbackOnFailure: true });
      await sim.until(() => isRunning(sim, 'migrate'));
      sim.cluster.update(
        'Deployment',
        'web',
        ({ spec }) => Object.assign(spec.template.spec.containers[0], { image: 'hotfix' }),
        'ops',
      );
      ends('failure', await run.done);
      assert.equal(containerOf(sim).image, 'hotfix');
    }));

  it('restores a Deployment that was only scaled, and keeps its new count', () =>
    simulate(async (sim) => {
      const running = await startBadRelease(sim);
      sim.cluster.scale('Deployment', 'web', 3, 'ops');
      assert.equal(resultFor(await running.done, 'Deployment/web').rolledBack, true);
      assert.deepEqual([containerOf(sim).image, sim.cluster.get('Deployment', 'web').spec.replicas], ['shop:1', 3]);
    }));

  it('makes a timeout a failure if it is forbidden, and still restores the rest', () =>
    simulate(async (sim) => {
      const forbid = ({ kind }, perform) =>
        kind === 'ConfigMap' ? Promise.reject(new ApiError(403, 'Forbidden', 'denied')) : perform();
      const run = ends('failure', await (await startBadRelease(sim, {}, forbid)).done);
      assert.equal(errorsOf(run), 'the rollback failed: denied');
      assert.equal(containerOf(sim).image, 'shop:1');
    }));

  it('counts as done when the response to its patch is lost', () =>
    simulate(async (sim) => {
      const lost = new Set();
      const lose = async ({ kind }, perform) => {
        const object = await perform();
        if (lost.has(kind)) return object;
        lost.add(kind);
        throw new LostAnswerError('the connection was reset');
      };
      const run = ends('timeout', await (await startBadRelease(sim, {}, lose)).done);
      assert.deepEqual(
        run.result.resources.map(({ rolledBack }) => rolledBack),
        [true, true],
      );
    }));
});
