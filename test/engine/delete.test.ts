import assert from 'node:assert/strict';
import { claim, configMap, deployment, isRecord, migration, service, simulate } from '../sim/harness.js';
import { contentsOf, corruptBody, damageHeader, deployAll, historyOf, recorded, shop } from './release-support.js';
import { atEveryRequest, stopAt } from './stop-at.js';
import { ends, errorsOf, isRunning, resultFor, writeLog } from './support.js';

const YES = { yes: true };
const application = (n) => [...shop(n, { termMs: 3000 }), service(), migration('migrate', { kind: 'Job' })];

describe('delete', () => {
  it('deletes nothing without --yes, and shows what it would', () =>
    simulate(async (sim) => {
      await deployAll(sim, [shop(1)]);
      const { writes, recordWrites, intercept } = writeLog();
      const run = ends('failure', await sim.delete({ intercept }));
      assert.match(errorsOf(run), /Nothing was deleted. To delete 4 objects, pass --yes/);
      assert.deepEqual([resultFor(run, 'Deployment/web').action, writes, recordWrites], ['pruned', [], []]);
    }));

  it('removes the history only once the pods are gone, so that the next deploy is release 1', () =>
    simulate(async (sim) => {
      await deployAll(sim, [application(1), application(2)]);
      const podsLeft = [];
      sim.cluster.onChange(
        ({ type, object }) => type === 'deleted' && isRecord(object) && podsLeft.push(sim.cluster.list('Pod').length),
      );
      ends('success', await sim.delete(YES));
      assert.deepEqual([contentsOf(sim), podsLeft], [[], [0, 0, 0]]);
      assert.equal(ends('success', await sim.deploy(application(3))).result.revision, 1);
    }));

  it('keeps data and its place in the inventory until it is given --prune-data', () =>
    simulate(async (sim) => {
      await deployAll(sim, [[claim(), deployment('web', { claims: ['data'] })]], {
        inventory: 'shop',
        pruneData: true,
      });
      ends('success', await sim.delete(YES));
      assert.deepEqual(contentsOf(sim), ['ConfigMap/shop', 'PersistentVolumeClaim/data']);
      ends('success', await sim.delete({ ...YES, inventory: 'shop', pruneData: true }));
      assert.deepEqual(contentsOf(sim), []);
    }));

  it('deletes the data on a second run, beside the history of a selector that the set once had', () =>
    simulate(async (sim) => {
      const data = [claim('data', { labels: { set: 'shop' } })];
      await deployAll(sim, [data], { selector: 'set=shop' });
      await deployAll(sim, [data]);
      for (const pruneData of [false, true])
        ends('success', await sim.delete({ ...YES, wholeNamespace: true, pruneData }));
      assert.deepEqual(sim.cluster.list('PersistentVolumeClaim'), []);
    }));

  it('times out on a finalizer, names it, and keeps the history for the next attempt', () =>
    simulate(async (sim) => {
      await deployAll(sim, [shop(1)]);
      const hold = (finalizers) =>
        sim.cluster.update(
          'ConfigMap',
          'settings',
          ({ metadata }) => void Object.assign(metadata, { finalizers }),
          'operator',
        );
      hold(['example.com/backup']);
      for (const _ of ['first', 'again'])
        assert.match(errorsOf(ends('timeout', await sim.delete({ ...YES, timeoutMs: 20_000 }))), /example.com\/backup/);
      assert.deepEqual(recorded(sim), ['1 success']);
      hold([]);
      ends('success', await sim.delete(YES));
      assert.deepEqual(contentsOf(sim), []);
    }));

  it("lets a killed deploy's migration end first", () =>
    simulate(async (sim) => {
      const killed = sim.start('deploy', [...shop(1), migration('migrate', { runMs: 90_000 })]);
      await sim.until(() => isRunning(sim, 'migrate'));
      killed.kill();
      const exitCodes = [];
      sim.cluster.onContainer(({ exitCode }) => exitCodes.push(exitCode));
      ends('success', await sim.delete(YES));
      assert.deepEqual([exitCodes, contentsOf(sim)], [[0], []]);
    }));

  it('deletes the set although an older header and the current body are damaged', () =>
    simulate(async (sim) => {
      await deployAll(sim, [shop(1), shop(2)]);
      corruptBody(sim, 2);
      damageHeader(sim, 1);
      ends('success', await sim.delete(YES));
      assert.deepEqual(contentsOf(sim), []);
    }));

  it('deletes only the objects of a release with --no-prune, however often it is repeated', () =>
    simulate(async (sim) => {
      await deployAll(sim, [[configMap('blog')], shop(1)], { prune: false });
      for (const _ of ['first', 'again']) ends('success', await sim.delete(YES));
      assert.deepEqual(
        contentsOf(sim).filter((key) => !key.includes('davit-history')),
        ['ConfigMap/blog'],
      );
    }));

  it('spares the neighbours of a release with --no-prune whose header is damaged', () =>
    simulate(async (sim) => {
      await deployAll(sim, [[configMap('blog')]], { prune: false, history: 0 });
      await deployAll(sim, [shop(1)], { prune: false });
      damageHeader(sim, 1);
      assert.match(errorsOf(ends('failure', await sim.delete(YES))), /record of release 1 is damaged/);
      assert.ok(sim.cluster.get('ConfigMap', 'blog'));
    }));

  for (const set of [{ inventory: 'shop' }, { wholeNamespace: true }]) {
    it(`is completed by the same command after a kill at any request, with ${JSON.stringify(set)}`, () =>
      atEveryRequest((point) =>
        simulate(async (sim) => {
          await deployAll(sim, [[configMap('blog-settings')]], { inventory: 'blog' });
          const neighbours = contentsOf(sim);
          await deployAll(sim, [application(1)], { inventory: set.inventory });
          const run = await stopAt(sim, { point }, 'delete', [], { ...YES, ...set });
          ends('success', await sim.delete({ ...YES, ...set }));
          assert.deepEqual(contentsOf(sim), neighbours, `killed at request ${point}`);
          return run;
        }),
      ));
  }

  it('does not turn on what others applied when it is repeated without flags, after a kill at any request', () =>
    atEveryRequest((point) =>
      simulate(async (sim) => {
        await deployAll(sim, [[configMap('blog')]], { history: 0 });
        await deployAll(sim, [shop(1)], { inventory: 'shop' });
        const run = await stopAt(sim, { point }, 'delete', [], YES);
        await sim.sleep(1000);
        // Once the history is gone, the command has done its work.
        if (historyOf(sim)) ends('success', await sim.delete(YES));
        assert.deepEqual(contentsOf(sim), ['ConfigMap/blog'], `killed at request ${point}`);
        return run;
      }),
    ));
});
