import assert from 'node:assert/strict';
import { claim, configMap, migration, secret, service, simulate } from '../sim/harness.js';
import {
  assertNoOrphans,
  broken,
  contentsOf,
  corruptBody,
  damageHeader,
  deployAll,
  partsOfRelease,
  recorded,
  running,
  shop,
  version,
  warned,
} from './release-support.js';
import { atEveryRequest, stopAt } from './stop-at.js';
import { concurrencyOf, ends, errorsOf, isRunning, podsOf, resultFor, writeLog } from './support.js';

const goesTo = async (sim, options?) => ends('success', await sim.rollback(options)).result.rollbackTo;

describe('rollback', () => {
  it('deploys the release before as a new one, and prunes what that did not have', () =>
    simulate(async (sim) => {
      await deployAll(sim, [
        [...shop(1), service()],
        [...shop(2), configMap('extra')],
      ]);
      assert.equal(await goesTo(sim), 1);
      assert.deepEqual([running(sim), recorded(sim).at(-1)], [version(1), '3 success']);
      assert.deepEqual(
        contentsOf(sim).filter((key) => /^Service|extra/.test(key)),
        ['Service/web'],
      );
    }));

  it('goes further back each time, past failed releases, until there is no good one left', () =>
    simulate(async (sim) => {
      await deployAll(sim, [shop(1), shop(2)]);
      await sim.deploy(broken(3));
      await deployAll(sim, [shop(4)]);
      assert.deepEqual([await goesTo(sim), await goesTo(sim), running(sim)], [2, 1, version(1)]);
      assert.match(errorsOf(ends('failure', await sim.rollback())), /no good release to go back to from release 6/);
      assert.deepEqual([await goesTo(sim, { to: 4 }), running(sim)], [4, version(4)]);
    }));

  it('goes further back after --to, and not to a release that this skipped', () =>
    simulate(async (sim) => {
      await deployAll(sim, [shop(1), shop(2), shop(3), shop(4)]);
      await goesTo(sim, { to: 2 });
      assert.equal(await goesTo(sim), 1);
    }));

  it('does not return to a release that it has left, after a new deploy', () =>
    simulate(async (sim) => {
      await deployAll(sim, [shop(1), shop(2)]);
      await goesTo(sim);
      await deployAll(sim, [shop(4)]);
      await goesTo(sim);
      assert.equal(running(sim), version(1));
      ends('failure', await sim.rollback());
    }));

  it('runs no task and prunes none, and names those that have run since', () =>
    simulate(async (sim) => {
      await deployAll(
        sim,
        [1, 2].map((n) => [...shop(n), migration(`migrate-${n}`, { kind: 'Job' })]),
      );
      const migrations = concurrencyOf(sim, 'migrate');
      assert.match(warned(ends('success', await sim.rollback())).join(), /run since: Job\/migrate-2 \(release 2\)/);
      assert.deepEqual([migrations.started, contentsOf(sim).filter((key) => /^Job/.test(key))], [0, ['Job/migrate-2']]);
    }));

  it('names the keys of a Secret that it changes, and never their values', () =>
    simulate(async (sim) => {
      await deployAll(sim, [shop(1), shop(2)]);
      const run = ends('success', await sim.rollback());
      assert.match(warned(run).join(), /PASSWORD/);
      assert.doesNotMatch(JSON.stringify(run.events), /password-\d/);
    }));

  it('neither changes nor prunes a Secret with --keep-secrets', () =>
    simulate(async (sim) => {
      await deployAll(sim, [shop(1), [...shop(2), secret('token')]]);
      await goesTo(sim, { keepSecrets: true });
      assert.equal(running(sim), 'shop:1 mode-1 password-2');
      assert.ok(sim.cluster.get('Secret', 'token'));
    }));

  it('restarts no pod for a Secret that --keep-secrets leaves as it is', () =>
    simulate(async (sim) => {
      const release = (n) => [...shop(1).with(1, shop(n)[1]), configMap('extra', { N: `${n}` })];
      await deployAll(sim, [release(1), release(2)], { restartOnConfigChange: true });
      const pods = podsOf(sim, 'web');
      await goesTo(sim, { keepSecrets: true });
      assert.deepEqual(podsOf(sim, 'web'), pods);
    }));

  it("uses the release's options, but not its consent to delete data", () =>
    simulate(async (sim) => {
      await deployAll(sim, [shop(1), [...shop(2), claim()]], { inventory: 'shop', serverSide: true, pruneData: true });
      const run = ends('success', await sim.rollback());
      assert.equal(resultFor(run, 'Deployment/web').action, 'serverside-applied');
      assert.equal(resultFor(run, 'PersistentVolumeClaim/data').reason, 'Data');
    }));

  it('keeps a claim that the pod of an ended task still holds', () =>
    simulate(async (sim) => {
      const withData = [...shop(2), claim(), migration('migrate', { kind: 'Job', claims: ['data'] })];
      await deployAll(sim, [shop(1), withData]);
      const run = ends('success', await sim.rollback({ pruneData: true }));
      assert.equal(resultFor(run, 'PersistentVolumeClaim/data').reason, 'InUse');
      await deployAll(sim, [withData]);
    }));

  it('prunes nothing if a later release had --no-prune', () =>
    simulate(async (sim) => {
      await deployAll(sim, [shop(1)]);
      await deployAll(sim, [[configMap('blog')]], { prune: false });
      assert.match(warned(ends('success', await sim.rollback())).join(), /prunes nothing either/);
      assert.ok(sim.cluster.get('ConfigMap', 'blog'));
    }));

  it('shows its changes with --dry-run, and writes nothing', () =>
    simulate(async (sim) => {
      await deployAll(sim, [shop(1), [...shop(2), service()]]);
      const { writes, recordWrites, intercept } = writeLog();
      const run = ends('success', await sim.rollback({ dryRun: true, intercept }));
      const actions = ['Deployment/web', 'Service/web'].map((ref) => resultFor(run, ref).action);
      assert.deepEqual([run.result.rollbackTo, actions, writes, recordWrites], [1, ['configured', 'pruned'], [], []]);
    }));

  it('picks its target under the lock, when it is queued behind a deploy', () =>
    simulate(async (sim) => {
      await deployAll(sim, [shop(1), shop(2)]);
      // While that deploy is running, release 2 is the last good one either way, so the rollback starts before its record.
      const slowRead = async (call, perform) => {
        if (call.kind === 'Deployment' && !rollback) {
          rollback = sim.rollback();
          await sim.sleep(5000);
        }
        return perform();
      };
      let rollback;
      ends('success', await sim.deploy(shop(3), { intercept: slowRead }));
      assert.deepEqual([ends('success', await rollback).result.rollbackTo, running(sim)], [2, version(2)]);
    }));

  it("waits for a killed deploy's migration before it writes", () =>
    simulate(async (sim) => {
      await deployAll(sim, [shop(1)]);
      const killed = sim.start('deploy', [...shop(2), migration('migrate', { runMs: 90_000 })]);
      await sim.until(() => isRunning(sim, 'migrate'));
      killed.kill();
      const rollback = sim.rollback();
      await sim.sleep(60_000);
      assert.equal(running(sim), 'shop:1 mode-2 password-2');
      assert.deepEqual([ends('success', await rollback).result.rollbackTo, running(sim)], [1, version(1)]);
    }));

  it('is completed by the same command after a kill at any request, and goes no further back', () =>
    atEveryRequest((point) =>
      simulate(async (sim) => {
        await deployAll(sim, [shop(1), shop(2), [...shop(3), service()]], { inventory: 'shop' });
        const run = await stopAt(sim, { point }, 'rollback', []);
        await sim.sleep(1000);
        if (recorded(sim).at(-1) !== '4 success') await goesTo(sim);
        assert.deepEqual([running(sim), sim.cluster.list('Service')], [version(2), []], `at request ${point}`);
        assertNoOrphans(sim, `at request ${point}`);
        await goesTo(sim);
        assert.equal(running(sim), version(1), `at request ${point}`);
        return run;
      }),
    ));
});

describe('a rollback with a damaged history', () => {
  const DAMAGE = {
    'has lost a part': [(sim) => sim.cluster.delete('Secret', partsOfRelease(sim, 2)[0], 'alice'), /have been deleted/],
    'has a corrupt body': [(sim) => corruptBody(sim, 2), /begins in Secret\/davit-history-\S+, is damaged/],
    'follows a damaged header': [(sim) => damageHeader(sim, 3), /record of release 3 is damaged/],
  };
  for (const [what, [damage, message]] of Object.entries(DAMAGE)) {
    it(`writes nothing and offers other targets if its target ${what}`, () =>
      simulate(async (sim) => {
        await deployAll(sim, [shop(1), shop(2), shop(3)]);
        damage(sim);
        const { writes, recordWrites, intercept } = writeLog();
        const errors = errorsOf(ends('failure', await sim.rollback({ intercept })));
        assert.match(errors, message);
        assert.match(errors, /Pass --to with one of these: .*1 \(success\)/);
        assert.deepEqual([writes, recordWrites], [[], []]);
        assert.deepEqual([await goesTo(sim, { to: 1 }), running(sim)], [1, version(1)]);
      }));
  }
});
