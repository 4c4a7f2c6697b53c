import assert from 'node:assert/strict';
import { configMap, cronJob, deployment, isForRecord, migration, secret, simulate } from '../sim/harness.js';
import { ends, podsOf, resultFor, verdictOf, warningsOf, writeLog } from './support.js';

const RESTART = { restartOnConfigChange: true };

function shop({ mode = 'a', password = 'first-password', config = {}, ...web } = {}) {
  return [
    configMap('settings', { MODE: mode }, config),
    secret('database', { PASSWORD: password }),
    deployment('web', { configMaps: ['settings'], secrets: ['database'], ...web }),
  ];
}

const templateOf = (sim) => sim.cluster.get('Deployment', 'web').spec.template;
const warned = (run) => warningsOf(run).map(({ message }) => message);

/** Deploys, and says whether that gave the Deployment another pod template. */
async function restarts(sim, objects, options) {
  const before = templateOf(sim);
  const run = ends('success', await sim.deploy(objects, options));
  return { run, restarted: JSON.stringify(templateOf(sim)) !== JSON.stringify(before) };
}

async function assertWritesNothing(sim, objects, options) {
  const { writes, intercept } = writeLog();
  const run = ends('success', await sim.deploy(objects, { ...options, intercept }));
  assert.deepEqual(writes, []);
  assert.deepEqual(verdictOf(run), ['ready', undefined]);
}

/** Leaves a container in a back-off that ends some seconds from now, too late to be mistaken for an earlier start. */
async function deployFatalValue(sim) {
  ends('failure', await sim.deploy(shop({ mode: 'broken', fatal: 'broken' }), { failureGraceMs: 20_000 }));
}

describe('changed configuration', () => {
  it('leaves a workload unverified, and warns in diff too', () =>
    simulate(async (sim) => {
      await sim.deploy(shop());
      const changed = [...shop({ mode: 'b' }), cronJob('report', { configMaps: ['settings'] })];
      const preview = await sim.diff(changed);
      const run = ends('success', await sim.deploy(changed));
      assert.deepEqual(verdictOf(run), ['unverified', 'StaleConfig']);
      assert.equal(resultFor(run, 'CronJob/report').verdict, 'ready');
      assert.match(warned(run).join(), /^its pods keep the old values of ConfigMap\/settings \(MODE\)\. /);
      assert.deepEqual(warned(preview), warned(run));
      ends('failure', await sim.deploy(shop({ password: 'second-password' }), { requireVerified: true }));
    }));

  for (const [when, rest] of [
    ['during the rollout', []],
    ['during a migration', [migration('migrate', { runMs: 200_000 })]],
  ]) {
    it(`is no concern when a crashing container restarts with the fixed value ${when}`, () =>
      simulate(async (sim) => {
        await deployFatalValue(sim);
        const options = { requireVerified: true, rollbackOnFailure: true };
        const run = await sim.deploy([...shop({ mode: 'b', fatal: 'broken' }), ...rest], options);
        assert.deepEqual(verdictOf(ends('success', run)), ['ready', undefined]);
      }));
  }

  it('is not named in the summary of a later failure once the container has restarted', () =>
    simulate(async (sim) => {
      await deployFatalValue(sim);
      const check = migration('check', { phase: 'postdeploy', exitCode: 1 });
      const run = ends('failure', await sim.deploy([...shop({ mode: 'b', fatal: 'broken' }), check]));
      assert.deepEqual([verdictOf(run)[0], resultFor(run, 'ConfigMap/settings').staleIn], ['ready', undefined]);
    }));

  it('stays a concern while one pod has not restarted', () =>
    simulate(async (sim) => {
      await sim.deploy(shop({ replicas: 2 }));
      await sim.sleep(10_000);
      const run = sim.start('deploy', [...shop({ mode: 'b', replicas: 2 }), migration('migrate', { runMs: 60_000 })]);
      await sim.sleep(10_000);
      sim.cluster.evict(podsOf(sim, 'web')[0]);
      assert.deepEqual(verdictOf(await run.done), ['unverified', 'StaleConfig']);
    }));

  it('is no concern when the pods are replaced anyway', () =>
    simulate(async (sim) => {
      await sim.deploy(shop());
      const run = await sim.deploy(shop({ mode: 'b', image: 'shop:2' }));
      assert.deepEqual([verdictOf(run), warned(run)], [['ready', undefined], []]);
    }));

  it('includes an object that was deleted after the pods had started', () =>
    simulate(async (sim) => {
      await sim.deploy(shop());
      sim.cluster.delete('ConfigMap', 'settings', 'alice');
      assert.deepEqual(verdictOf(await sim.deploy(shop({ mode: 'b' }))), ['unverified', 'StaleConfig']);
      sim.cluster.delete('ConfigMap', 'settings', 'alice');
      const { run, restarted } = await restarts(sim, shop({ mode: 'c' }), RESTART);
      assert.deepEqual([restarted, verdictOf(run)], [true, ['ready', undefined]]);
    }));

  it('includes a key that was removed after the pods had started', () =>
    simulate(async (sim) => {
      const env = { MODE: { valueFrom: { configMapKeyRef: { name: 'settings', key: 'MODE' } } } };
      const release = (data) => [configMap('settings', { OTHER: '1', ...data }), deployment('web', { env })];
      await sim.deploy(release({ MODE: 'a' }));
      await sim.deploy(release({}));
      assert((await restarts(sim, release({ MODE: 'b' }), RESTART)).restarted);
    }));

  it('leaves even restarted pods unverified, if an immutable object was deleted by hand', () =>
    simulate(async (sim) => {
      const frozen = (mode) => shop({ mode }).map((it) => (it.kind === 'ConfigMap' ? { ...it, immutable: true } : it));
      assert.deepEqual(verdictOf(await sim.deploy(frozen('a'), RESTART)), ['ready', undefined]);
      sim.cluster.delete('ConfigMap', 'settings', 'alice');
      assert.deepEqual(verdictOf(await sim.deploy(frozen('b'), RESTART)), ['unverified', 'StaleConfig']);
    }));

  it('follows the annotation over the flag, both ways', () =>
    simulate(async (sim) => {
      const annotated = (value, mode) => shop({ mode, annotations: { 'davit/restart-on-config-change': value } });
      await sim.deploy(shop());
      const off = await restarts(sim, annotated('false', 'b'), RESTART);
      assert.deepEqual([off.restarted, verdictOf(off.run)], [false, ['unverified', 'StaleConfig']]);
      const on = await restarts(sim, annotated('true', 'c'));
      assert.deepEqual([on.restarted, verdictOf(on.run)], [true, ['ready', undefined]]);
    }));
});

for (const serverSide of [false, true]) {
  describe(`--restart-on-config-change, with serverSide ${serverSide}`, () => {
    const plain = { serverSide };
    const flagged = { ...RESTART, serverSide };

    it('restarts nothing when it is first given, dropped or given again', () =>
      simulate(async (sim) => {
        await sim.deploy(shop(), plain);
        await assertWritesNothing(sim, shop(), flagged);
        const next = shop({ password: 'second-password' });
        assert((await restarts(sim, next, flagged)).restarted);
        for (const options of [flagged, plain, flagged]) await assertWritesNothing(sim, next, options);
        const scaled = shop({ password: 'second-password', replicas: 2 });
        assert(!(await restarts(sim, scaled, plain)).restarted);
        assert(!(await restarts(sim, scaled, { serverSide: !serverSide })).restarted);
      }));

    for (const first of [plain, flagged]) {
      for (const [kind, change] of Object.entries({ ConfigMap: { mode: 'b' }, Secret: { password: 'second-one' } })) {
        const since = first === plain ? 'its first use' : 'a later use';
        it(`loses no restart to a kill after the ${kind} is written, on ${since}`, () =>
          simulate(async (sim) => {
            await sim.deploy(shop(), first);
            const intercept = async (call, perform) => {
              const answer = await perform();
              if (call.kind === kind && call.verb === 'patch' && !call.dryRun && !isForRecord(call)) killed.kill();
              return answer;
            };
            const before = templateOf(sim);
            const killed = sim.start('deploy', shop(change), { ...flagged, intercept });
            await sim.sleep(60_000);
            assert.deepEqual(templateOf(sim), before);

            const { run, restarted } = await restarts(sim, shop(change), flagged);
            assert.equal(run.result.resources.find((resource) => resource.kind === kind).action, 'unchanged');
            assert(restarted);
            await assertWritesNothing(sim, shop(change), flagged);
          }));
      }
    }

    it('restarts when it reverts values that were deployed without it', () =>
      simulate(async (sim) => {
        await sim.deploy(shop(), flagged);
        await sim.deploy(shop({ mode: 'b' }), plain);
        await sim.restart();
        assert((await restarts(sim, shop(), flagged)).restarted);
      }));

    it('catches up with a value that was deployed without it', () =>
      simulate(async (sim) => {
        await sim.deploy(shop(), flagged);
        await sim.deploy(shop({ password: 'second-password' }), plain);
        assert((await restarts(sim, shop({ password: 'second-password' }), flagged)).restarted);
      }));

    it('catches up with a source that the workload did not use at first', () =>
      simulate(async (sim) => {
        await sim.deploy(shop({ secrets: [] }), flagged);
        await sim.deploy(shop(), flagged);
        await assertWritesNothing(sim, shop(), flagged);
        await sim.deploy(shop({ password: 'second-password' }), plain);
        assert((await restarts(sim, shop({ password: 'second-password' }), flagged)).restarted);
      }));

    it('rolls back the values and the restart together', () =>
      simulate(async (sim) => {
        await sim.deploy(shop(), plain);
        const before = templateOf(sim);
        const smokeTest = migration('smoke', { kind: 'Job', phase: 'postdeploy', exitCode: 1 });
        const bad = [...shop({ mode: 'b', password: 'second-password' }), smokeTest];
        const run = ends('failure', await sim.deploy(bad, { ...flagged, rollbackOnFailure: true }));
        assert.equal(run.result.resources.filter(({ rolledBack }) => rolledBack).length, 3);
        assert.deepEqual(templateOf(sim), before);
        await assertWritesNothing(sim, shop(), { ...flagged, prune: false });
      }));

    it('restarts a workload that a rolled-back deploy created, when the same values come again', () =>
      simulate(async (sim) => {
        await sim.deploy(shop().slice(0, 2), flagged);
        const smokeTest = migration('smoke', { kind: 'Job', phase: 'postdeploy', exitCode: 1 });
        ends('failure', await sim.deploy([...shop({ mode: 'b' }), smokeTest], { ...flagged, rollbackOnFailure: true }));
        assert((await restarts(sim, shop({ mode: 'b' }), flagged)).restarted);
      }));

    it('leaves the restart to the next deploy if the values are written after the workload', () =>
      simulate(async (sim) => {
        const late = (mode) => shop({ mode, config: { annotations: { 'davit/phase': 'postdeploy' } } });
        await sim.deploy(shop(), flagged);
        const first = await restarts(sim, late('b'), flagged);
        assert.deepEqual([first.restarted, verdictOf(first.run)], [false, ['unverified', 'StaleConfig']]);
        assert((await restarts(sim, late('b'), flagged)).restarted);
      }));

    it('shows the restart and its cause in diff, and neither a key nor a digest', () =>
      simulate(async (sim) => {
        await sim.deploy(shop(), flagged);
        const { events } = await sim.diff(shop({ password: 'second-password' }), flagged);
        const change = events.find(({ type, resource }) => type === 'change' && resource.name === 'web');
        assert.equal(change.reason, 'ConfigChanged');
        assert.equal(change.message, 'restarts its pods, for the new values of Secret/database (PASSWORD)');
        assert.doesNotMatch(JSON.stringify(events), /state\.davit|[0-9a-f]{16}/);
      }));
  });
}
