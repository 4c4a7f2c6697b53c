import assert from 'node:assert/strict';
import { isExpiry, isTemporary } from '../sim/canary.js';
import { configMap, simulate } from '../sim/harness.js';
import {
  afterFirstRelease,
  app,
  assertNothingRemains,
  CANARY,
  changesFrom,
  check,
  migrate,
  noticesOf,
  ONE_STEP,
  sizesOf,
  stepsOf,
  untilHeld,
} from './canary-support.js';
import { recorded, running, version, warned } from './release-support.js';
import { concurrencyOf, ends } from './support.js';

describe('the canary of a good release', () => {
  it('writes in order: copies, the migration, each step, the configuration, the rollout, and the removal', () =>
    afterFirstRelease(async (sim) => {
      const changes = changesFrom(sim);
      const run = ends('success', await sim.deploy([...app(2), migrate(2), check()], CANARY));
      const rest = changes.filter((it) => !it.startsWith('modified Job'));
      const ofCheck = (step) => [[`added Job/smoke-canary-${step}-*`], [`deleted Job/smoke-canary-${step}-*`]];
      const copies = ['ConfigMap/settings-canary-*', 'Secret/database-canary-*'];
      const temporaries = [...copies, 'Deployment/web-canary', 'Service/web-canary', 'Job/davit-canary-*'];
      for (const wave of [
        ['added Secret/database-canary-*'],
        ['added Job/migrate'],
        ['added Job/davit-canary-*'],
        ['modified Secret/database-canary-*'],
        ['added ConfigMap/settings-canary-*'],
        ['added Service/web-canary'],
        ['added Deployment/web-canary'],
        ...ofCheck(1),
        ['modified Deployment/web-canary'],
        ...ofCheck(2),
        ['modified ConfigMap/settings', 'modified Secret/database'],
        ['modified Deployment/web'],
      ])
        assert.deepEqual(rest.splice(0, wave.length).sort(), wave.sort());
      // The Job owns the others, so the garbage collector may get to one of them first.
      assert.ok(rest.includes('deleted Job/davit-canary-*'));
      assert.deepEqual(
        rest.filter((change) => !temporaries.some((it) => change === `deleted ${it}`)),
        [],
      );
      assert.deepEqual(stepsOf(run), ['started 1', 'passed 1', 'started 2', 'passed 2']);
      assert.deepEqual([running(sim), recorded(sim), warned(run)], [version(2), ['1 success', '2 success'], []]);
      await assertNothingRemains(sim);
    }));

  it('gives the migration and the checks the new values, and the checks their step', () =>
    afterFirstRelease(async (sim) => {
      const log = ['$(PASSWORD) $(MODE) $(DAVIT_CANARY_STEP)/$(DAVIT_CANARY_STEPS) $(DAVIT_CANARY_SHARE)'];
      const smoke = check({ configMaps: ['settings'], env: { PASSWORD: 'none' }, log });
      const objects = [...app(2), migrate(2, { configMaps: ['settings'], log: ['$(MODE)'] }), smoke];
      const { events } = ends('success', await sim.deploy(objects, CANARY));
      const lines = events.filter(({ type }) => type === 'log').map(({ text }) => text);
      assert.deepEqual(lines, ['mode-2', 'none mode-2 1/2 33', 'none mode-2 2/2 50']);
    }));

  it('starts a check only once the twin Service has a ready endpoint', async () => {
    for (let seed = 1; seed <= 5; seed++) {
      const body = async (sim) => {
        const run = sim.start('deploy', [...app(2), check()], ONE_STEP);
        await sim.until(() => sim.cluster.list('Job').some(({ metadata }) => metadata.name.startsWith('smoke')));
        const slice = sim.cluster.list('EndpointSlice').find(isTemporary);
        assert.equal(slice.endpoints[0].conditions.ready, true);
        ends('success', await run.done);
      };
      await afterFirstRelease(body, { seed });
    }
  });

  it('has the steps that diff shows', () =>
    afterFirstRelease(async (sim) => {
      const shares = ({ events }, wanted) =>
        events.filter(({ state }) => state === wanted).flatMap((it) => it.shares ?? []);
      const [changes, sizes] = [changesFrom(sim), sizesOf(sim, 'web-canary')];
      const options = { ...CANARY, canary: '10%,3,75%' };
      const diff = ends('success', await sim.diff(app(2), options));
      assert.deepEqual(changes, []);
      assert.deepEqual(shares(ends('success', await sim.deploy(app(2), options)), 'started'), shares(diff, 'planned'));
      assert.deepEqual(sizes, [1, 3, 6]);
    }));

  it('passes although a pod is evicted', () =>
    afterFirstRelease(async (sim) => {
      const run = sim.start('deploy', app(2), CANARY);
      await untilHeld(sim, run);
      await sim.sleep(3000);
      sim.cluster.evict(sim.cluster.list('Pod').find((it) => it.metadata.name.includes('canary')).metadata.name);
      ends('success', await run.done);
    }));

  it('does not expire during a step of 30 minutes', () =>
    afterFirstRelease(async (sim) => {
      const run = sim.start('deploy', [...app(2), check()], { canary: '1', canaryForMs: 1_800_000 });
      await untilHeld(sim, run);
      await sim.sleep(1_790_000);
      assert.equal(sim.cluster.list('Job').find(isExpiry).status.conditions, undefined);
      assert.deepEqual(warned(ends('success', await run.done)), []);
      await assertNothingRemains(sim);
    }));

  it('does not make an on-change migration run again on the next deploy', () =>
    afterFirstRelease(async (sim) => {
      const objects = [...app(2), migrate(2, { onChange: true })];
      const migrations = concurrencyOf(sim, 'migrate');
      for (const options of [ONE_STEP, ONE_STEP, {}, { serverSide: true }])
        ends('success', await sim.deploy(objects, options));
      assert.equal(migrations.started, 1);
    }));

  it('is also run for a change of configuration alone', () =>
    afterFirstRelease(async (sim) => {
      const objects = app(1).with(0, configMap('settings', { MODE: 'other' }));
      const run = ends('success', await sim.deploy(objects, { ...ONE_STEP, restartOnConfigChange: true }));
      assert.deepEqual(stepsOf(run), ['started 1', 'passed 1']);
    }));
});

describe('a command without a canary', () => {
  it('says so on a first deploy, on an unchanged one, and without the flag', () =>
    simulate(async (sim) => {
      const changes = changesFrom(sim);
      const deploy = async (n, options) => noticesOf(ends('success', await sim.deploy([...app(n), check()], options)));
      assert.match(await deploy(1, CANARY), /no canary, because (it is new|this is a first deploy)/);
      assert.match(await deploy(1, CANARY), /no canary, because this deploy changes the pods of no Deployment/);
      assert.match(await deploy(2, {}), /this check is skipped, because it runs only in a deploy with --canary/);
      assert.doesNotMatch(changes.join(), /canary|smoke/);
    }));

  it('says so in a rollback, which runs no check', () =>
    afterFirstRelease(async (sim) => {
      for (const n of [2, 3]) ends('success', await sim.deploy([...app(n), check()], ONE_STEP));
      const changes = changesFrom(sim);
      assert.match(noticesOf(ends('success', await sim.rollback())), /A rollback has no canary/);
      assert.doesNotMatch(changes.join(), /canary|smoke/);
      assert.equal(running(sim), version(2));
    }));
});
