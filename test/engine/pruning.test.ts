import assert from 'node:assert/strict';
import { autoscaler, configMap, deployment, simulate } from '../sim/harness.js';
import { ends, errorsOf, resultFor, warningsOf } from './support.js';

describe('diff and deploy agree on the ConfigMap that a Deployment has left', () => {
  const release = (name, spec = {}) => [configMap(name), deployment('web', { configMaps: [name], spec })];
  const pause = (sim) =>
    sim.cluster.update('Deployment', 'web', ({ spec }) => Object.assign(spec, { paused: true }), 'ops');
  const useOld = (sim) =>
    sim.cluster.update(
      'Deployment',
      'web',
      ({ spec }) => Object.assign(spec.template.spec, { volumes: [{ name: 'old', configMap: { name: 'old' } }] }),
      'ops',
    );

  for (const [situation, spec, before, expected] of [
    ['it rolls', {}, () => {}, 'pruned'],
    ['its manifest pauses it', { paused: true }, () => {}, 'prune-skipped'],
    ['its manifest resumes it', { paused: false }, pause, 'pruned'],
    ['someone has mounted the ConfigMap', {}, useOld, 'prune-skipped'],
  ]) {
    it(`when ${situation}`, () =>
      simulate(async (sim) => {
        await sim.deploy(release('old'));
        before(sim);
        await sim.sleep(10_000);
        const runs = [await sim.diff(release('new', spec)), await sim.deploy(release('new', spec))];
        assert.deepEqual(
          runs.map((run) => resultFor(ends('success', run), 'ConfigMap/old').action),
          [expected, expected],
        );
      }));
  }
});

describe('a Deployment that someone has paused', () => {
  it('keeps its old ConfigMap in the plan, although its manifest does not say that it is paused', () =>
    simulate(async (sim) => {
      await sim.deploy([configMap('old'), deployment('web', { configMaps: ['old'] })]);
      sim.cluster.update('Deployment', 'web', ({ spec }) => Object.assign(spec, { paused: true }), 'ops');
      const run = await sim.diff([configMap('new'), deployment('web', { configMaps: ['new'] })]);
      assert.equal(resultFor(run, 'ConfigMap/old').reason, 'InUse');
    }));
});

describe('dropping an autoscaler and declaring replicas', () => {
  const replicasOf = (sim) => sim.cluster.get('Deployment', 'web').spec.replicas;
  const fixed = deployment('web', { image: 'shop:2', replicas: 1, readyAfterMs: 40_000 });
  async function autoscaled(sim, options) {
    ends('success', await sim.deploy([deployment('web', { replicas: null }), autoscaler()], options));
    sim.cluster.demand('web', 3);
    await sim.until(() => replicasOf(sim) === 3);
  }

  for (const serverSide of [false, true]) {
    it(`ends at the declared count although it scales during the rollout, with serverSide ${serverSide}`, () =>
      simulate(async (sim) => {
        await autoscaled(sim, { serverSide });
        ends('success', await sim.diff([fixed], { serverSide }));
        const run = sim.start('deploy', [fixed], { serverSide });
        await sim.until(() => replicasOf(sim) === 1);
        sim.cluster.demand('web', 4);
        await sim.until(() => replicasOf(sim) > 1);
        ends('success', await run.done);
        assert.equal(replicasOf(sim), 1);
      }));
  }

  it('ends at the declared count on a retry, when the autoscaler is already gone', () =>
    simulate(async (sim) => {
      await autoscaled(sim, { serverSide: true });
      sim.cluster.delete('HorizontalPodAutoscaler', 'web', 'ops');
      ends('success', await sim.deploy([fixed], { serverSide: true }));
      assert.equal(replicasOf(sim), 1);
    }));

  it('is still a conflict while the autoscaler stays', () =>
    simulate(async (sim) => {
      await autoscaled(sim, { serverSide: true });
      const run = await sim.deploy([fixed], { serverSide: true, prune: false });
      assert.match(errorsOf(ends('failure', run)), /spec\.replicas is managed by "kube-controller-manager"/);
    }));
});

describe('the first deploy with an inventory', () => {
  const inventory = 'shop';

  for (const serverSide of [false, true]) {
    it(`keeps its objects when it is rolled back, with serverSide ${serverSide}`, () =>
      simulate(async (sim) => {
        await sim.deploy([configMap('settings', { a: '1' }), deployment()], { serverSide });
        const bad = [configMap('settings', { a: '2' }), deployment('web', { image: 'missing' })];
        ends('failure', await sim.deploy(bad, { inventory, serverSide, rollbackOnFailure: true }));
        const run = ends('success', await sim.deploy([deployment()], { inventory, serverSide }));
        assert.equal(resultFor(run, 'ConfigMap/settings').action, 'pruned');
      }));
  }

  it('names what the same release dropped, and does not delete it', () =>
    simulate(async (sim) => {
      await sim.deploy([configMap('settings'), configMap('dropped')]);
      sim.cluster.create(configMap('not-applied'), 'ops');
      const [warning] = warningsOf(ends('success', await sim.deploy([configMap('settings')], { inventory })));
      assert.match(warning.message, /not in the input: ConfigMap\/dropped\. /);
      assert.ok(sim.cluster.get('ConfigMap', 'dropped'));
    }));

  it('names what is left when a later deploy takes the rest over', () =>
    simulate(async (sim) => {
      await sim.deploy([configMap('settings'), configMap('dropped')]);
      await sim.deploy([configMap('new')], { inventory });
      const [warning] = warningsOf(await sim.deploy([configMap('new'), configMap('settings')], { inventory }));
      assert.match(warning.message, /not in the input: ConfigMap\/dropped\. /);
    }));

  it('can be undone with --adopt, after which a server-side deploy writes nothing', () =>
    simulate(async (sim) => {
      await sim.deploy([configMap()], { inventory });
      await sim.deploy([configMap()], { adopt: true, serverSide: true });
      const run = ends('success', await sim.deploy([configMap()], { serverSide: true }));
      assert.equal(resultFor(run, 'ConfigMap/settings').action, 'unchanged');
    }));

  it('says nothing about its neighbours if it takes nothing over', () =>
    simulate(async (sim) => {
      await sim.deploy([configMap('neighbour')]);
      assert.deepEqual(warningsOf(ends('success', await sim.deploy([configMap()], { inventory }))), []);
    }));
});

describe('a custom kind whose server hangs', () => {
  it('is given up on, and not pruned', () =>
    simulate(async (sim) => {
      await sim.deploy([{ apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'old' } }]);
      const intercept = ({ kind }, perform) => (kind === 'Widget' ? new Promise(() => {}) : perform());
      const [warning] = warningsOf(ends('success', await sim.deploy([configMap()], { intercept })));
      assert.match(warning.message, /Widget.example.com is not pruned.*no answer within 15s/);
      assert.ok(sim.cluster.get('Widget', 'old'));
    }));
});
