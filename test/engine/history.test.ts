import assert from 'node:assert/strict';
import { configMap, migration, simulate } from '../sim/harness.js';
import {
  broken,
  damageHeader,
  deployAll,
  forbidden,
  partsOfRelease,
  shop,
  summaryOf,
  warned,
} from './release-support.js';
import { ends, errorsOf, isRunning } from './support.js';

const releasesIn = async (sim, options?) => ends('success', await sim.history(options)).result.releases;

describe('history', () => {
  it('lists each release with its status, job, commit, images and cause of failure', () =>
    simulate(async (sim) => {
      await deployAll(sim, [shop(1)], { currentSha: 'abc1234' });
      await sim.deploy(broken(2));
      await sim.rollback();
      const releases = await releasesIn(sim);
      assert.deepEqual(
        releases.map(({ status, jobUrl, sha, images }) => [status, jobUrl, sha, images.join()]),
        [
          ['success', 'deploy-1', 'abc1234', 'shop:1'],
          ['failure', 'deploy-2', undefined, 'missing:2'],
          ['success', 'rollback-3', 'abc1234', 'shop:1'],
        ],
      );
      assert.deepEqual([releases[1].failure.resource, releases[2].rollback], ['Deployment/web', { from: 2, to: 1 }]);
    }));

  it('shows a killed deploy as running until its lock has expired, and then as interrupted', () =>
    simulate(async (sim) => {
      const run = sim.start('deploy', [migration('migrate', { runMs: 600_000 })]);
      await sim.sleep(60_000);
      run.kill();
      assert.deepEqual(summaryOf(await releasesIn(sim)), ['1 running']);
      await sim.sleep(16_000);
      assert.deepEqual(summaryOf(await releasesIn(sim)), ['1 interrupted']);
    }));

  it('shows a killed deploy as interrupted while the next one holds the lock', () =>
    simulate(async (sim) => {
      const killed = sim.start('deploy', shop(1, { readyAfterMs: -1 }));
      await sim.until(() => isRunning(sim, 'web'));
      killed.kill();
      sim.start('deploy', shop(2, { readyAfterMs: -1 }));
      await sim.sleep(30_000);
      assert.deepEqual(summaryOf(await releasesIn(sim)), ['1 interrupted', '2 running']);
    }));

  it('leaves out a damaged header with a warning, and marks a release that has lost a part', () =>
    simulate(async (sim) => {
      await deployAll(sim, [shop(1), shop(2), shop(3)]);
      sim.cluster.delete('Secret', partsOfRelease(sim, 1)[0], 'alice');
      damageHeader(sim, 2);
      const run = ends('success', await sim.history());
      assert.deepEqual(
        run.result.releases.map(({ revision, stored }) => `${revision} ${stored}`),
        ['1 false', '3 true'],
      );
      assert.match(warned(run).join(), /is damaged at release-2/);
    }));

  it('needs no access to Secrets', () =>
    simulate(async (sim) => {
      await deployAll(sim, [shop(1)]);
      const intercept = (call, perform) => (call.kind === 'Secret' ? Promise.reject(forbidden(call)) : perform());
      const [{ status, stored }] = await releasesIn(sim, { intercept });
      assert.deepEqual([status, stored], ['success', undefined]);
    }));

  it('asks which set is meant if the namespace has several', () =>
    simulate(async (sim) => {
      for (const inventory of ['blog', 'shop'])
        await deployAll(sim, [[configMap(`${inventory}-settings`)]], { inventory });
      assert.match(errorsOf(ends('failure', await sim.history())), /--inventory blog\n {2}--inventory shop/);
      assert.equal((await releasesIn(sim, { inventory: 'shop' }))[0].jobUrl, 'deploy-2');
    }));
});
