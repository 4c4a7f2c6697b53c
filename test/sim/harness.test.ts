import assert from 'node:assert/strict';
import { configMap, deployment, migration, podTemplate, simulate } from './harness.js';

describe('the simulation harness', () => {
  it('runs each command against one cluster', () =>
    simulate(async (sim) => {
      const objects = [configMap(), migration(), deployment('web', { configMaps: ['settings'] }), podTemplate()];
      const outcomes = [
        await sim.diff(objects),
        await sim.deploy(objects),
        await sim.watch(objects),
        await sim.restart({ deployments: ['web'] }),
        await sim.run({ template: 'console' }),
      ];
      for (const { result } of outcomes) assert.equal(result.status, 'success', JSON.stringify(result));
      assert.equal(sim.cluster.get('Deployment', 'web').status.readyReplicas, 1);
    }));

  it('passes a timeout in fake time', () =>
    simulate(async (sim) => {
      const { result } = await sim.deploy([deployment('web', { readyAfterMs: -1 })]);
      assert.equal(result.status, 'timeout');
      assert.ok(sim.now() >= 300_000);
    }));

  it('interrupts a run, which releases the lock', () =>
    simulate(async (sim) => {
      const run = sim.start('deploy', [migration('migrate', { runMs: 60_000 })]);
      await sim.until(() => sim.cluster.get('Pod', 'migrate'));
      run.interrupt();
      assert.equal((await run.done).result.status, 'interrupted');
      assert.equal(sim.cluster.list('Lease').length, 0);
    }));

  it('kills a run, which leaves the lock and no result', () =>
    simulate(async (sim) => {
      const run = sim.start('deploy', [migration(), deployment()]);
      await sim.until(() => sim.cluster.get('Pod', 'migrate'));
      run.kill();
      await sim.sleep(60_000);
      assert.equal((await run.done).result, undefined);
      assert.equal(sim.cluster.list('Lease').length, 1);
      assert.equal(sim.cluster.get('Deployment', 'web'), undefined);
    }));

  it('delays the input, and passes each request through intercept', () =>
    simulate(async (sim) => {
      const created = [];
      const intercept = (call, perform) => {
        if (call.verb === 'create' && call.name === 'settings' && !call.dryRun) created.push(sim.now());
        return perform();
      };
      await sim.deploy([configMap()], { inputMs: 5000, intercept });
      assert.equal(created.length, 1);
      assert.ok(created[0] >= 5000);
    }));

  it('rejects on a leaked timer, an unhandled rejection or a deadlock, and restores the globals', async () => {
    const before = [setTimeout, Date, Math.random];
    await assert.rejects(
      simulate(async () => void setInterval(() => {}, 1000)),
      /Leaked timer/,
    );
    await assert.rejects(
      simulate(async () => void Promise.reject(new Error('lost'))),
      /Unhandled rejection.*lost/,
    );
    await assert.rejects(
      simulate(() => new Promise(() => {})),
      /stuck|not ended/,
    );
    assert.deepEqual([setTimeout, Date, Math.random], before);
  });
});
