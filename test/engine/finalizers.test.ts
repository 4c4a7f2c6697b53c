import assert from 'node:assert/strict';
import { configMap, deployment, simulate } from '../sim/harness.js';
import { ends, podsOf, resultFor, writeLog } from './support.js';

const FINALIZER = 'example.com/cleanup';
const widget = { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'w', finalizers: [FINALIZER] } };
const stays = configMap('stays');
const installed = [stays, widget, configMap('settings'), deployment('operator', { configMaps: ['settings'] })];
const release = (sim, kind, name) =>
  sim.cluster.update(kind, name, ({ metadata }) => void delete metadata.finalizers, 'operator');
const outcomes = (run, ...refs) => refs.map((ref) => resultFor(run, ref).reason ?? resultFor(run, ref).action);
const LEAVING = ['Widget/w', 'Deployment/operator', 'ConfigMap/settings'];

describe('dropping an operator together with its custom resource', () => {
  for (const cleanupMs of [100, 45_000]) {
    it(`leaves the operator running for the ${cleanupMs} ms that it needs`, () =>
      simulate(async (sim) => {
        ends('success', await sim.deploy(installed));
        const { writes, intercept } = writeLog();
        const run = sim.start('deploy', [stays], { intercept });
        await sim.until(() => sim.cluster.get('Widget', 'w').metadata.deletionTimestamp);
        await sim.sleep(cleanupMs);
        assert.equal(podsOf(sim, 'operator').length, 1);
        release(sim, 'Widget', 'w');
        assert.deepEqual(outcomes(ends('success', await run.done), ...LEAVING), ['pruned', 'pruned', 'pruned']);
        assert.deepEqual(
          writes,
          LEAVING.map((ref) => `delete ${ref}`),
        );
      }));
  }

  it('keeps the operator, also on the next deploy, until the resource is gone', () =>
    simulate(async (sim) => {
      ends('success', await sim.deploy(installed));
      for (const _ of ['first', 'second']) {
        const run = ends('success', await sim.deploy([stays], { globalTimeoutMs: 30_000 }));
        assert.deepEqual(outcomes(run, ...LEAVING), ['Terminating', 'InUse', 'InUse']);
      }
      release(sim, 'Widget', 'w');
      assert.deepEqual(outcomes(await sim.deploy([stays]), ...LEAVING.slice(1)), ['pruned', 'pruned']);
    }));

  it('looks at the cluster again after a long wait', () =>
    simulate(async (sim) => {
      ends('success', await sim.deploy(installed));
      const run = sim.start('deploy', [stays]);
      await sim.until(() => sim.cluster.get('Widget', 'w').metadata.deletionTimestamp);
      sim.cluster.create(deployment('newcomer', { configMaps: ['settings'] }), 'ops');
      await sim.sleep(60_000);
      release(sim, 'Widget', 'w');
      assert.deepEqual(outcomes(await run.done, ...LEAVING), ['pruned', 'pruned', 'InUse']);
    }));

  it('deletes nothing more if the new version has crashed during the wait', () =>
    simulate(async (sim) => {
      ends('success', await sim.deploy(installed));
      const run = sim.start('deploy', [stays, deployment('web', { runMs: 50_000, exitCode: 1 })]);
      await sim.until(() => sim.cluster.get('Widget', 'w').metadata.deletionTimestamp);
      await sim.sleep(70_000);
      release(sim, 'Widget', 'w');
      ends('failure', await run.done);
      assert.equal(podsOf(sim, 'operator').length, 1);
    }));

  it('deletes nothing more once it is interrupted, and does not call the resource pruned', () =>
    simulate(async (sim) => {
      ends('success', await sim.deploy(installed));
      const run = sim.start('deploy', [stays]);
      await sim.until(() => sim.cluster.get('Widget', 'w').metadata.deletionTimestamp);
      await sim.sleep(1000);
      run.interrupt();
      assert.equal(resultFor(ends('interrupted', await run.done), 'Widget/w').reason, 'Terminating');
      assert.equal(podsOf(sim, 'operator').length, 1);
    }));
});

describe('an object that a finalizer holds', () => {
  const held = { ...configMap('held'), metadata: { name: 'held', finalizers: [FINALIZER] } };

  it('is reported as terminating, with the finalizer, and stays in the inventory until it is gone', () =>
    simulate(async (sim) => {
      const options = { inventory: 'shop' };
      const recorded = () => Object.keys(sim.cluster.get('ConfigMap', 'shop').data).length;
      ends('success', await sim.deploy([stays, held], options));
      const { action, message } = resultFor(ends('success', await sim.deploy([stays], options)), 'ConfigMap/held');
      assert.deepEqual(
        [action, message],
        ['prune-skipped', `it is still terminating: its finalizer ${FINALIZER} has not been removed`],
      );
      assert.equal(recorded(), 2);
      release(sim, 'ConfigMap', 'held');
      ends('success', await sim.deploy([stays], options));
      assert.equal(recorded(), 1);
    }));
});
