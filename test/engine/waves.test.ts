import assert from 'node:assert/strict';
import fc from 'fast-check';
import { ApiError } from '../../src/kube/errors.js';
import { simulateFleet } from '../sim/fleet.js';
import { asHook, configMap, deployment, headersIn, hookJob, isRecord, migration, secret } from '../sim/harness.js';
import { concurrencyOf, ends, errorsOf, writeLog } from './support.js';

const WAVES = [['staging'], ['eu', 'us'], ['asia']];
const NAMES = WAVES.flat();
const inFleet = (body, options) => simulateFleet(NAMES, body, options);

/** Its pods crash in the targets that are `broken`. */
const release =
  (n, ...broken) =>
  ({ target, id }) => [
    migration(`migrate-${id}`, { image: `shop:${n}` }),
    migration('seed-', { runMs: 10 }),
    deployment('web', { image: `shop:${n}`, ...(broken.includes(target) && { runMs: 100, exitCode: 1 }) }),
  ];
const mapValues = (object, map) => Object.fromEntries(Object.entries(object).map(([key, it]) => [key, map(it)]));
const imagesIn = ({ clusters }) =>
  mapValues(clusters, (it) => it.get('Deployment', 'web')?.spec.template.spec.containers[0].image);
const everywhere = (value) => Object.fromEntries(NAMES.map((name) => [name, value]));
const headersOf = (cluster) => headersIn(cluster.list('ConfigMap').find(isRecord));
const turnOf = ({ events }, target, state) =>
  events.find((it) => it.target === target && it.state === state && it.type === 'target');

function countMigrations({ clusters }, prefix = 'migrate') {
  const seen = mapValues(clusters, (cluster) => concurrencyOf({ cluster }, prefix));
  return () => mapValues(seen, ({ started }) => started);
}

describe('waves', () => {
  it('runs the targets of a wave side by side, and the waves in order', () =>
    inFleet(async (fleet) => {
      const run = ends('success', await fleet.deploy(WAVES, release(1)));
      assert.deepEqual(imagesIn(fleet), everywhere('shop:1'));
      const at = (target, state) => turnOf(run, target, state).at;
      assert(at('staging', 'started') >= Math.max(...NAMES.map((name) => at(name, 'waiting'))));
      assert.equal(at('eu', 'started'), at('staging', 'ended'));
      assert.equal(at('us', 'started'), at('staging', 'ended'));
      assert.equal(at('asia', 'started'), Math.max(at('eu', 'ended'), at('us', 'ended')));
      assert.deepEqual(
        run.result.targets.map(({ revision }) => revision),
        [1, 1, 1, 1],
      );
      assert(run.result.targets[3].durationMs < run.result.durationMs / 2, 'the wait for its wave does not count');
      assert.deepEqual(
        mapValues(fleet.clusters, (it) => it.list('Lease')),
        everywhere([]),
      );
    }));

  it('writes to no target if any is invalid, and reports the problems of all', () =>
    inFleet(async (fleet) => {
      const { writes, recordWrites, intercept } = writeLog();
      const objects = ({ target }) => [
        configMap(),
        ...(['us', 'asia'].includes(target) ? [configMap('settings', { MODE: 'twice' })] : []),
      ];
      const run = ends('failure', await fleet.deploy(WAVES, objects, { intercept, each: { asia: { inputMs: 9000 } } }));
      assert.deepEqual([...writes, ...recordWrites], []);
      assert.deepEqual(run.statuses, { staging: 'not-attempted', eu: 'not-attempted', us: 'failure', asia: 'failure' });
      assert.deepEqual(
        run.result.errors.map(({ target }) => target),
        ['us', 'asia'],
      );
      assert.deepEqual(
        mapValues(fleet.clusters, (it) => it.list('Lease')),
        everywhere([]),
      );
    }));

  it('lets the running targets finish after a failure, starts no other, and goes on from there when it is run again', () =>
    inFleet(async (fleet) => {
      ends('success', await fleet.deploy(WAVES, release(1)));
      const migrations = countMigrations(fleet);
      const failed = ends(
        'failure',
        await fleet.deploy(WAVES, release(2, 'eu'), { each: { us: { stableForMs: 120_000 } } }),
      );
      assert.deepEqual(failed.statuses, { staging: 'success', eu: 'failure', us: 'success', asia: 'not-attempted' });
      assert.deepEqual(imagesIn(fleet), { ...everywhere('shop:2'), asia: 'shop:1' });

      ends('failure', await fleet.deploy(WAVES, release(2, 'eu')));
      const again = ends('success', await fleet.deploy(WAVES, release(2)));
      assert.deepEqual(migrations(), { staging: 1, eu: 3, us: 1, asia: 1 });
      assert.deepEqual(
        again.result.targets.filter(({ resumed }) => resumed).map(({ name }) => name),
        ['staging', 'us'],
      );
      assert.equal(headersOf(fleet.clusters.staging).length, 2);

      // With nothing left to do, it is an ordinary deploy.
      ends('success', await fleet.deploy(WAVES, release(2)));
      assert.deepEqual(migrations(), { staging: 2, eu: 4, us: 2, asia: 2 });
    }));

  it('still repairs and judges a target that has the release, also if that is interrupted', () =>
    inFleet(async (fleet) => {
      ends('success', await fleet.deploy([['staging']], release(1)));
      fleet.clusters.staging.delete('Deployment', 'web', 'someone');
      const migrations = countMigrations(fleet);
      const repair = fleet.start('deploy', WAVES, release(1), { stableForMs: 60_000 });
      await fleet.until(() => imagesIn(fleet).staging);
      repair.interrupt();
      ends('interrupted', await repair.done);
      ends('failure', await fleet.deploy(WAVES, release(1, 'eu')));
      ends('success', await fleet.deploy(WAVES, release(1)));
      assert.deepEqual(imagesIn(fleet), everywhere('shop:1'));
      assert.equal(migrations().staging, 0);
    }));

  const withSecret = (value) => (target) => [...release(1)(target), secret('database', { PASSWORD: value })];
  const withScript = (text) => (target) => [
    ...release(1)(target),
    asHook(secret('script', { text }), 'pre-install,pre-upgrade', { policy: 'hook-succeeded' }),
  ];
  const OTHER_RELEASES = {
    'another task': [(it) => [migration(`migrate-${it.id}`, { image: 'shop:0' }), release(1)(it)[1]], {}, release(1)],
    'another Secret': [withSecret('old-password'), {}, withSecret('new-password')],
    'another script in a hook that was deleted after use': [withScript('one'), {}, withScript('two')],
    'no hook for upgrades': [release(1), {}, (it) => [...release(1)(it), hookJob('upgrade', 'pre-upgrade')]],
    'another commit': [release(1), { currentSha: 'abcdef1' }, release(1)],
    '--no-tasks': [release(1), { tasks: false }, release(1)],
    '--history 0': [release(1), { history: 0 }, release(1)],
  };
  for (const [difference, [earlier, options, later]] of Object.entries(OTHER_RELEASES)) {
    it(`runs the migration of a target whose release had ${difference}`, () =>
      inFleet(async (fleet) => {
        ends('success', await fleet.deploy([['staging']], earlier, options));
        const migrations = countMigrations(fleet);
        ends('success', await fleet.deploy([['staging'], ['eu']], later));
        assert.equal(migrations().staging, 1);
      }));
  }

  it('knows a first deploy again, although other hooks are due now', () =>
    inFleet(async (fleet) => {
      const objects = (image) => [
        hookJob('migrate-seed', 'pre-install'),
        hookJob('migrate-up', 'pre-upgrade'),
        hookJob('migrate-both', 'pre-install,pre-upgrade', { image }),
        deployment(),
      ];
      ends('success', await fleet.deploy([['staging'], ['eu']], objects('shop:1')));
      const migrations = countMigrations(fleet);
      ends('success', await fleet.deploy([['staging'], ['us']], objects('shop:1')));
      ends('success', await fleet.deploy([['eu'], ['asia']], objects('shop:2')));
      assert.deepEqual(migrations(), { staging: 0, eu: 2, us: 2, asia: 2 });
    }));

  for (const lock of ['auto', 'off']) {
    it(`never overwrites a newer release in a later wave, with --lock ${lock}`, () =>
      inFleet(async (fleet) => {
        ends('success', await fleet.deploy(WAVES, release(1)));
        const older = fleet.start('deploy', WAVES, release(2), { lock, each: { staging: { stableForMs: 300_000 } } });
        await fleet.until(() => turnOf(older, 'staging', 'started'));
        ends('success', await fleet.deploy([['eu']], release(3), { lock }));

        const run = ends('failure', await older.done);
        assert.match(errorsOf(run), /^Superseded/);
        assert.deepEqual(imagesIn(fleet), { staging: 'shop:2', eu: 'shop:3', us: 'shop:2', asia: 'shop:1' });
      }));
  }

  it('neither revives nor overwrites a target that was deleted meanwhile', () =>
    inFleet(async (fleet) => {
      ends('success', await fleet.deploy(WAVES, release(1)));
      const options = { createNamespace: true, each: { staging: { stableForMs: 300_000 }, asia: { lock: 'off' } } };
      const older = fleet.start('deploy', [['staging'], ['eu', 'us', 'asia']], release(2), options);
      await fleet.until(() => turnOf(older, 'staging', 'started'));
      for (const name of ['eu', 'us']) fleet.clusters[name].delete('Namespace', 'shop', 'someone');
      ends('success', await fleet.start('delete', [['asia']], [], { yes: true }).done);
      await fleet.until(() => !fleet.clusters.eu.get('Namespace', 'shop'));
      ends('success', await fleet.deploy([['eu', 'asia']], release(3), { createNamespace: true, lock: 'off' }));

      assert.equal(errorsOf(ends('failure', await older.done)).match(/^Superseded/gm).length, 3);
      assert.deepEqual(imagesIn(fleet), { staging: 'shop:2', eu: 'shop:3', us: undefined, asia: 'shop:3' });
    }));

  it('gives way to a newer pipeline that changed nothing, and records no release', () =>
    inFleet(async (fleet) => {
      const objects = (n) => [deployment('web', { image: `shop:${n}` })];
      ends('success', await fleet.deploy(WAVES, objects(1)));
      const older = fleet.start('deploy', WAVES, objects(2), { each: { asia: { inputMs: 60_000 } } });
      await fleet.sleep(1000);
      ends('success', await fleet.deploy([['staging']], objects(1)));
      ends('failure', await older.done);
      assert.deepEqual(imagesIn(fleet), everywhere('shop:1'));
    }));

  it('ends with the newer of two overlapping pipelines everywhere, and never runs two migrations at once', () =>
    fc.assert(
      fc.asyncProperty(
        fc.nat(),
        fc.integer({ min: 500, max: 30_000 }),
        fc.constantFrom(...NAMES),
        fc.nat(40_000),
        (seed, gapMs, slow, ms) =>
          inFleet(
            async (fleet) => {
              const seen = Object.values(fleet.clusters).map((cluster) => concurrencyOf({ cluster }, 'migrate'));
              const delay = seed % 2 ? { inputMs: ms } : { stableForMs: ms };
              const older = fleet.start('deploy', WAVES, release(1), { each: { [slow]: delay } });
              await fleet.sleep(gapMs);
              ends('success', await fleet.deploy(WAVES, release(2)));
              await older.done;
              assert.deepEqual(imagesIn(fleet), everywhere('shop:2'));
              assert.deepEqual(
                seen.map(({ most }) => most),
                [1, 1, 1, 1],
              );
            },
            { seed },
          ),
      ),
      { numRuns: 8 },
    ));

  it('goes on reporting while one cluster is away', () =>
    inFleet(async (fleet) => {
      const intercept = () =>
        fleet.sleep(60_000).then(() => Promise.reject(new ApiError(503, 'ServiceUnavailable', 'away')));
      const run = ends(
        'failure',
        await fleet.start('diff', [NAMES], release(1), { each: { staging: { intercept } } }).done,
      );
      assert.deepEqual(run.statuses, { ...everywhere('success'), staging: 'failure' });
      assert(turnOf(run, 'asia', 'ended').at < turnOf(run, 'staging', 'ended').at - 50_000);
    }));

  it('stops the running targets on a signal, and leaves no lock anywhere', () =>
    inFleet(async (fleet) => {
      const started = fleet.start('deploy', WAVES, release(1));
      await fleet.until(() => fleet.clusters.eu.list('Pod').length > 0);
      started.interrupt();
      const run = ends('interrupted', await started.done);
      assert.deepEqual(run.statuses, {
        staging: 'success',
        eu: 'interrupted',
        us: 'interrupted',
        asia: 'not-attempted',
      });
      assert.deepEqual(
        mapValues(fleet.clusters, (it) => it.list('Lease')),
        everywhere([]),
      );
    }));

  it('refuses two targets whose addresses lead to one namespace', () =>
    inFleet(async (fleet) => {
      const run = ends(
        'failure',
        await fleet.deploy(WAVES, release(1), { each: { asia: { cluster: 'eu', inputMs: 50 } } }),
      );
      assert.match(errorsOf(run), /"eu" and "asia" are both the namespace "shop" of one cluster/);
      assert.deepEqual([run.result.errors[0].file, run.result.errors[0].line], ['davit.yaml', 3]);
      assert.deepEqual(imagesIn(fleet), everywhere(undefined));
    }));

  for (const [command, options] of Object.entries({ rollback: {}, delete: { yes: true } })) {
    it(`${command} leaves a target alone that a later deploy has reached first`, () =>
      inFleet(async (fleet) => {
        for (const n of [1, 2]) ends('success', await fleet.deploy([['staging', 'eu']], release(n)));
        const intercept = (call, perform) =>
          call.kind === 'Deployment' ? fleet.sleep(30_000).then(perform) : perform();
        const older = fleet.start(command, [['staging'], ['eu']], [], { ...options, each: { staging: { intercept } } });
        await fleet.sleep(1000);
        ends('success', await fleet.deploy([['eu']], release(3)));
        assert.deepEqual((await older.done).statuses, { staging: 'success', eu: 'failure' });
        assert.equal(imagesIn(fleet).eu, 'shop:3');
      }));
  }

  const WRITERS = { rollback: {}, restart: { deployments: ['web'] }, delete: { yes: true } };
  for (const [command, options] of Object.entries(WRITERS)) {
    it(`${command} validates every target before it writes to any`, () =>
      inFleet(async (fleet) => {
        for (const n of [1, 2]) ends('success', await fleet.deploy([['staging', 'eu']], release(n)));
        const { writes, intercept } = writeLog();
        const away = { eu: { intercept: () => Promise.reject(new ApiError(503, 'ServiceUnavailable', 'away')) } };
        const waves = [['staging'], ['eu']];
        const refused = await fleet.start(command, waves, [], { ...options, intercept, each: away }).done;
        assert.deepEqual([refused.statuses, writes], [{ staging: 'not-attempted', eu: 'failure' }, []]);

        ends('success', await fleet.start(command, waves, [], { ...options, each: { eu: { intercept } } }).done);
        assert.match(writes.join(), /Deployment\/web/);
      }));
  }
});
