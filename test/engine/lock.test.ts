import assert from 'node:assert/strict';
import { configMap, migration, simulate } from '../sim/harness.js';
import { ends, errorsOf, isRunning, writeLog } from './support.js';

const release = (version) => [configMap('settings', { version })];
const versionIn = (sim) => sim.cluster.get('ConfigMap', 'settings')?.data.version;
const slow = (version, runMs = 60_000) => [
  ...release(version),
  migration('migrate', { runMs }),
  configMap('late', { version }, { annotations: { 'davit/phase': 'apply' } }),
];

describe('a deploy whose input is slow', () => {
  it('stops as superseded if a newer deploy ends meanwhile', () =>
    simulate(async (sim) => {
      const older = sim.start('deploy', release('older'), { inputMs: 30_000 });
      await sim.sleep(1000);
      ends('success', await sim.deploy(release('newer')));
      assert.match(errorsOf(ends('failure', await older.done)), /^Superseded/);
      assert.equal(versionIn(sim), 'newer');
    }));

  it('stops as superseded if a newer deploy is killed right after its first write', () =>
    simulate(async (sim) => {
      const older = sim.start('deploy', release('older'), { inputMs: 30_000 });
      await sim.sleep(1000);
      const newer = sim.start('deploy', slow('newer'));
      await sim.until(() => versionIn(sim));
      newer.kill();
      assert.match(errorsOf(ends('failure', await older.done)), /^Superseded/);
      assert.equal(versionIn(sim), 'newer');
    }));

  it('goes on if the newer deploy was invalid', () =>
    simulate(async (sim) => {
      const older = sim.start('deploy', release('older'), { inputMs: 30_000 });
      await sim.sleep(1000);
      ends('failure', await sim.deploy([configMap('settings', {}, { annotations: { 'davit/phase': 'never' } })]));
      ends('success', await older.done);
      assert.equal(versionIn(sim), 'older');
    }));

  it('goes after a deploy that was already running', () =>
    simulate(async (sim) => {
      const older = sim.start('deploy', slow('older'));
      await sim.until(() => isRunning(sim, 'migrate'));
      ends('success', await sim.deploy(release('newer'), { inputMs: 5000 }));
      ends('success', await older.done);
      assert.equal(versionIn(sim), 'newer');
    }));

  for (const [status, objects] of [
    ['success', release('a')],
    ['failure', []],
  ]) {
    it(`leaves no Lease behind when it is alone and ends in ${status}`, () =>
      simulate(async (sim) => {
        ends(status, await sim.deploy(objects, { inputMs: 5000 }));
        assert.deepEqual(sim.cluster.list('Lease'), []);
      }));
  }
});

describe('the lock', () => {
  it('is taken over once the Lease of a killed deploy has expired, and not before', () =>
    simulate(async (sim) => {
      const killed = sim.start('deploy', slow('a', 1000));
      await sim.until(() => versionIn(sim));
      killed.kill();
      const killedAt = sim.now();
      ends('success', await sim.deploy(release('b')));
      assert.ok(sim.now() - killedAt >= 15_000);
    }));

  it('is kept through a migration that lasts far longer than the Lease', () =>
    simulate(async (sim) => {
      const first = sim.start('deploy', slow('a', 200_000));
      await sim.until(() => isRunning(sim, 'migrate'));
      assert.match(
        errorsOf(ends('timeout', await sim.deploy(release('b'), { lockTimeoutMs: 120_000 }))),
        /still holds the lock/,
      );
      ends('success', await first.done);
      assert.equal(versionIn(sim), 'a');
    }));

  it('stops the writes of a deploy that has lost it', () =>
    simulate(async (sim) => {
      const { writes, intercept } = writeLog();
      const run = sim.start('deploy', slow('a'), { intercept });
      await sim.until(() => isRunning(sim, 'migrate'));
      sim.cluster.update(
        'Lease',
        'davit-namespace',
        ({ spec }) => Object.assign(spec, { holderIdentity: 'another' }),
        'ops',
      );
      assert.match(errorsOf(ends('failure', await run.done)), /lost its lock.*another has taken it/);
      assert.deepEqual(writes, ['create ConfigMap/settings', 'create Pod/migrate']);
    }));
});
