import assert from 'node:assert/strict';
import { deployment, migration, simulate } from '../sim/harness.js';
import { broken, corruptBody, deployAll, shop, warned } from './release-support.js';
import { ends, errorsOf, isRunning, resultFor, warningsOf, writeLog } from './support.js';

const driftIn = ({ result }) =>
  result.resources.flatMap(({ kind, drift, driftedFields = [] }) =>
    drift ? [kind, drift, ...driftedFields].join(' ') : [],
  );
const edit = (sim) =>
  sim.cluster.update('ConfigMap', 'settings', ({ data }) => void Object.assign(data, { MODE: 'hotfix' }), 'alice');

describe('status', () => {
  for (const options of [{}, { inventory: 'shop', serverSide: true }]) {
    it(`finds no drift after a deploy, then what people changed and deleted, with ${JSON.stringify(options)}`, () =>
      simulate(async (sim) => {
        await deployAll(sim, [shop(1)], options);
        const { writes, recordWrites, intercept } = writeLog();
        const calm = ends('success', await sim.status({ intercept }));
        assert.deepEqual([calm.result.revision, calm.result.resources.length, driftIn(calm)], [1, 3, []]);
        edit(sim);
        sim.cluster.delete('Secret', 'database', 'alice');
        assert.deepEqual(driftIn(await sim.status({ intercept })), ['ConfigMap changed data.MODE', 'Secret missing']);
        assert.deepEqual([writes, recordWrites], [[], []]);
      }));
  }

  it('fails at once on a broken release, and gives the command that goes back', () =>
    simulate(async (sim) => {
      await deployAll(sim, [shop(1)]);
      await sim.deploy(broken(2));
      const { result } = ends('failure', await sim.status());
      assert.equal(result.rollbackCommand, 'davit rollback shop sim --to 1 --whole-namespace');
      assert.ok(result.durationMs < 1000);
    }));

  it('fails on a workload that has lost its last ready pod', () =>
    simulate(async (sim) => {
      ends('success', await sim.deploy([deployment('web', { unreadyAfterMs: 20_000 })]));
      ends('success', await sim.status());
      await sim.sleep(25_000);
      assert.equal(resultFor(ends('failure', await sim.status()), 'Deployment/web').state, 'trouble');
    }));

  it('fails on a rollout that a deploy has given up on, and on one that nobody awaited after five minutes', () =>
    simulate(async (sim) => {
      const stuck = (image) => [deployment('web', { image, readyAfterMs: -1 })];
      await sim.deploy([deployment('web')]);
      ends('timeout', await sim.deploy(stuck('shop:2'), { timeoutMs: 10_000 }));
      assert.match(ends('failure', await sim.status()).result.rollbackCommand, /--to 1/);
      await sim.deploy(stuck('shop:3'), { verifyResult: false });
      await sim.sleep(10_000);
      assert.equal(resultFor(ends('success', await sim.status()), 'Deployment/web').state, 'waiting');
      await sim.sleep(310_000);
      ends('failure', await sim.status());
    }));

  it('takes what a running deploy has yet to write for waiting, and not for drift or an outage', () =>
    simulate(async (sim) => {
      await sim.deploy([deployment('web')]);
      const next = [
        migration('migrate', { runMs: 8000 }),
        deployment('web', { image: 'shop:2' }),
        deployment('worker'),
      ];
      const running = sim.start('deploy', next);
      await sim.until(() => isRunning(sim, 'migrate'));
      const run = ends('success', await sim.status());
      const states = ['web', 'worker'].map((name) => resultFor(run, `Deployment/${name}`).state);
      assert.deepEqual([driftIn(run), states, run.result.rollbackCommand], [[], ['waiting', 'waiting'], undefined]);
      ends('success', await running.done);
    }));

  it('names the other applications that were deployed with --no-prune', () =>
    simulate(async (sim) => {
      for (const name of ['blog', 'web']) await sim.deploy([deployment(name)], { prune: false });
      assert.match(warningsOf(await sim.status())[0].message, /Only the application .* Deployment\/blog/);
    }));

  it('compares with the release that --rollback-on-failure has put back', () =>
    simulate(async (sim) => {
      await deployAll(sim, [shop(1)]);
      await sim.deploy(broken(2), { rollbackOnFailure: true });
      const run = ends('success', await sim.status());
      assert.deepEqual([run.result.revision, driftIn(run)], [1, []]);
    }));

  it('names the holder of the lock and its running task', () =>
    simulate(async (sim) => {
      await deployAll(sim, [shop(1)]);
      sim.start('deploy', [...shop(2), migration('migrate', { runMs: 60_000 })]);
      await sim.until(() => isRunning(sim, 'migrate'));
      const run = await sim.status();
      assert.match(run.result.lock.holder, /^deploy-2/);
      assert.equal(resultFor(run, 'Pod/migrate').task, 'running');
    }));

  it('falls back on the last-applied annotations if the body is corrupt, and says so', () =>
    simulate(async (sim) => {
      await deployAll(sim, [shop(1)]);
      corruptBody(sim, 1);
      edit(sim);
      const run = ends('success', await sim.status());
      assert.match(warned(run).join(), /objects of release 1 cannot be read.*is damaged.*last-applied/);
      assert.deepEqual(driftIn(run), ['ConfigMap changed data.MODE']);
    }));

  it('fails where nothing has been deployed', () =>
    simulate(async (sim) => assert.match(errorsOf(ends('failure', await sim.status())), /No release of this set/)));
});
