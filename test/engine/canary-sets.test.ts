import assert from 'node:assert/strict';
import { autoscaler, daemonSet, deployment, service } from '../sim/harness.js';
import {
  afterFirstRelease,
  app,
  assertNothingRemains,
  blamed,
  CANARY,
  changesFrom,
  check,
  failsInCanary,
  migrate,
  noticesOf,
  ONE_STEP,
  remainsOf,
  sizesOf,
  stepsOf,
  untilHeld,
} from './canary-support.js';
import { running, version } from './release-support.js';
import { ends } from './support.js';

const worker = (n, options = {}) => deployment('worker', { image: `shop:${n}`, replicas: 3, ...options });
const imageOf = (sim, kind, name) => sim.cluster.get(kind, name).spec.template.spec.containers[0].image;

describe('the canary of a set', () => {
  const withWorker = { objects: [...app(1), worker(1)] };

  it('sizes a twin for each Deployment, and gives a worker no Service', () =>
    afterFirstRelease(async (sim) => {
      const sizes = ['web-canary', 'worker-canary'].map((name) => sizesOf(sim, name));
      const changes = changesFrom(sim);
      ends('success', await sim.deploy([...app(2), worker(2), check()], CANARY));
      assert.deepEqual(sizes.map(String), ['1,2', '1,3']);
      assert.deepEqual(
        changes.filter((it) => it.startsWith('added Service')),
        ['added Service/web-canary'],
      );
    }, withWorker));

  it('holds back every Deployment if one twin fails', () =>
    afterFirstRelease(async (sim) => {
      const run = await failsInCanary(sim, [...app(2), worker(2, { runMs: 6000, exitCode: 1 })]);
      assert.match(blamed(run).join(), /^Deployment\/worker-canary failed \w+$/);
      assert.equal(imageOf(sim, 'Deployment', 'worker'), 'shop:1');
    }, withWorker));

  it('skips a check of a Service whose pods stay as they are', () =>
    afterFirstRelease(async (sim) => {
      const probe = check({ command: ['probe', 'http://web-canary/'], exitCode: 1 });
      const run = ends('success', await sim.deploy([...app(1), worker(2), probe], ONE_STEP));
      assert.match(noticesOf(run), /this check is skipped, because it names web-canary/);
    }, withWorker));

  it('follows an autoscaler from one step to the next', () => {
    const release = (n) => [...app(n, { replicas: null }), autoscaler('web', { maxReplicas: 6 })];
    return afterFirstRelease(
      async (sim) => {
        const sizes = sizesOf(sim, 'web-canary');
        const run = sim.start('deploy', release(2), { canary: '40%,50%', canaryForMs: 30_000 });
        await untilHeld(sim, run);
        sim.cluster.demand('web', 5);
        ends('success', await run.done);
        assert.deepEqual([sizes, sim.cluster.list('HorizontalPodAutoscaler').length], [[2, 5], 1]);
      },
      { objects: release(1) },
    );
  });

  it('holds a DaemonSet, with the configuration that only it reads, until the last step has passed', () => {
    const release = (n, web = {}) => [
      ...app(n, { secrets: [], ...web }),
      daemonSet('agent', { image: `shop:${n}`, secrets: ['database'] }),
    ];
    return afterFirstRelease(
      async (sim) => {
        await failsInCanary(sim, release(2, { image: 'missing:2' }));
        assert.equal(imageOf(sim, 'DaemonSet', 'agent'), 'shop:1');
        ends('success', await sim.deploy(release(3), ONE_STEP));
        assert.equal(imageOf(sim, 'DaemonSet', 'agent'), 'shop:3');
      },
      { objects: release(1) },
    );
  });

  it('makes twins for names at the length limit', () => {
    const name = 'w'.repeat(63);
    const release = (n) => [deployment(name, { image: `shop:${n}` }), service(name), check()];
    return afterFirstRelease(
      async (sim) => assert.equal(stepsOf(ends('success', await sim.deploy(release(2), ONE_STEP))).length, 2),
      { objects: release(1) },
    );
  });

  for (const options of [{ serverSide: true }, { inventory: 'shop' }, { inventory: 'shop', serverSide: true }]) {
    it(`fails and passes with ${JSON.stringify(options)}, and its objects never join the set`, () =>
      afterFirstRelease(
        async (sim) => {
          const listed = [];
          sim.cluster.onChange(({ object }) => object.metadata.name === 'shop' && listed.push(JSON.stringify(object)));
          await failsInCanary(sim, [...app(2), migrate(2), check({ exitCode: 1 })], options);
          const objects = [...app(3), migrate(3, { onChange: true }), check()];
          ends('success', await sim.deploy(objects, { ...CANARY, ...options }));
          assert.equal(running(sim), version(3));
          await assertNothingRemains(sim);
          assert.doesNotMatch(listed.join(), /canary|smoke/);
          const changes = changesFrom(sim);
          ends('success', await sim.deploy(objects, { ...CANARY, ...options }));
          assert.deepEqual(changes, []);
        },
        { options },
      ));
  }

  it('is left alone by the deploy of another set in the namespace', () =>
    afterFirstRelease(
      async (sim) => {
        const run = sim.start('deploy', app(2), { ...CANARY, inventory: 'shop' });
        await untilHeld(sim, run);
        const before = remainsOf(sim);
        ends('success', await sim.deploy([worker(1)], { allowMassPrune: true }));
        assert.deepEqual(remainsOf(sim), before);
        ends('success', await run.done);
      },
      { options: { inventory: 'shop' } },
    ));
});
