import assert from 'node:assert/strict';
import { asHook, CHART, claim, configMap, deployment, hookJob, secret, simulate } from '../sim/harness.js';
import { contentsOf, forbidden, warned } from './release-support.js';
import { concurrencyOf, ends, isRunning } from './support.js';

const [PRE, POST] = ['pre-install,pre-upgrade', 'post-install,post-upgrade'];
const ALWAYS = 'hook-succeeded,hook-failed';

/** Collects the name of each Job or Deployment as a container of it starts. */
function startsIn(sim) {
  const names = [];
  sim.cluster.onContainer(({ type, pod: { metadata } }) => {
    if (type === 'started') names.push(metadata.labels['job-name'] ?? metadata.labels.app);
  });
  return names;
}

const hooksLeft = (sim) => contentsOf(sim).filter((key) => /^(?!Pod\/)\w+\/hook-/.test(key));

describe("Helm's hooks", () => {
  for (const [input, options] of Object.entries({ 'a pipe': {}, 'a chart': CHART })) {
    describe(`from ${input}`, () => {
      it('run one at a time, by weight and then by name', () =>
        simulate(async (sim) => {
          const [starts, running] = [startsIn(sim), concurrencyOf(sim, 'hook-')];
          const objects = [
            hookJob('hook-f', POST),
            hookJob('hook-e', POST, { runMs: 5000 }),
            hookJob('hook-a', PRE, { weight: 10 }),
            hookJob('hook-c', PRE),
            hookJob('hook-b', PRE, { runMs: 5000 }),
            hookJob('hook-d', PRE, { weight: -1 }),
            deployment('web'),
          ];
          ends('success', await sim.deploy(objects, options));
          assert.deepEqual(starts, ['hook-d', 'hook-b', 'hook-c', 'hook-a', 'web', 'hook-e', 'hook-f']);
          assert.equal(running.most, 1);
        }));

      it('stop at the first that fails', () =>
        simulate(async (sim) => {
          const starts = startsIn(sim);
          const objects = [hookJob('hook-a', PRE, { exitCode: 1 }), hookJob('hook-b', PRE), deployment('web')];
          ends('failure', await sim.deploy(objects, options));
          await sim.sleep(10_000);
          assert.deepEqual(starts, ['hook-a']);
        }));

      it('wait for a later hook that a killed deploy has left running', () =>
        simulate(async (sim) => {
          const running = concurrencyOf(sim, 'hook-');
          const objects = [hookJob('hook-a', PRE), deployment('web'), hookJob('hook-b', POST, { runMs: 40_000 })];
          const run = sim.start('deploy', objects, options);
          await sim.until(() => isRunning(sim, 'hook-b'));
          run.kill();
          ends('success', await sim.deploy(objects, options));
          assert.deepEqual([running.most, running.started], [1, 4]);
        }));

      for (const kind of ['Job', 'Pod']) {
        it(`run a ${kind} both before and after the rollout, if it names both`, () =>
          simulate(async (sim) => {
            const order = [];
            sim.cluster.onContainer(({ type, pod }) => type === 'started' && order.push(pod.metadata.name.slice(0, 3)));
            for (const image of ['shop:1', 'shop:2']) {
              const objects = [hookJob('log', `${PRE},${POST}`, { kind }), deployment('web', { image })];
              ends('success', await sim.deploy(objects, options));
            }
            assert.deepEqual(order, ['log', 'web', 'log', 'log', 'web', 'log']);
          }));
      }

      it('fail the deploy if only the second run of a hook fails', () =>
        simulate(async (sim) => {
          const starts = startsIn(sim);
          const objects = [hookJob('hook-a', PRE), hookJob('hook-a', POST, { exitCode: 1 }), deployment('web')];
          ends('failure', await sim.deploy(objects, options));
          assert.deepEqual(starts, ['hook-a', 'web', 'hook-a']);
        }));
    });
  }

  describe('with a deletion policy', () => {
    for (const [policy, exitCode, isDeleted] of [
      ['hook-succeeded', 0, true],
      ['hook-succeeded', 1, false],
      ['hook-failed', 0, false],
      ['hook-failed', 1, true],
      ['before-hook-creation', 0, false],
    ]) {
      it(`are ${isDeleted ? 'deleted' : 'kept'} under ${policy} after the exit code ${exitCode}`, async () => {
        for (const names of [PRE, POST]) {
          await simulate(async (sim) => {
            const objects = [hookJob('hook-a', names, { policy, exitCode }), deployment('web')];
            ends(exitCode ? 'failure' : 'success', await sim.deploy(objects, CHART));
            await sim.sleep(5000);
            assert.deepEqual(hooksLeft(sim), isDeleted ? [] : ['Job/hook-a'], names);
            assert.equal(
              sim.cluster.list('Pod').filter(({ metadata }) => metadata.labels['job-name']).length,
              +!isDeleted,
            );
          });
        }
      });
    }

    it('are deleted only after the hooks that need them, also when one of those fails', () =>
      simulate(async (sim) => {
        const starts = startsIn(sim);
        const objects = [
          asHook(configMap('hook-script'), PRE, { weight: -1, policy: 'hook-succeeded' }),
          hookJob('hook-a', PRE, { configMaps: ['hook-script'], policy: 'hook-succeeded' }),
          hookJob('hook-b', PRE, { configMaps: ['hook-script'], policy: 'hook-succeeded', exitCode: 1 }),
          deployment('web'),
        ];
        ends('failure', await sim.deploy(objects, CHART));
        await sim.sleep(5000);
        assert.deepEqual([starts, hooksLeft(sim)], [['hook-a', 'hook-b'], ['Job/hook-b']]);
      }));

    for (const ending of ['timeout', 'interrupted']) {
      it(`stay, with what they use, if they are still running when the deploy ends as ${ending}`, () =>
        simulate(async (sim) => {
          const objects = [
            asHook(configMap('hook-script'), PRE, { weight: -1, policy: ALWAYS }),
            hookJob('hook-a', PRE, { configMaps: ['hook-script'], policy: ALWAYS, runMs: 60_000 }),
            deployment('web'),
          ];
          const run = sim.start('deploy', objects, { ...CHART, timeoutMs: 10_000 });
          await sim.until(() => isRunning(sim, 'hook-a'));
          if (ending === 'interrupted') run.interrupt();
          ends(ending, await run.done);
          await sim.sleep(5000);
          assert.deepEqual(hooksLeft(sim), ['ConfigMap/hook-script', 'Job/hook-a']);
          assert.ok(isRunning(sim, 'hook-a'));
        }));
    }

    it('stay if a workload is going to use them, or if they hold data', () =>
      simulate(async (sim) => {
        const hooks = [secret('hook-password'), claim('hook-data'), configMap('hook-unused')];
        const objects = [
          ...hooks.map((it) => asHook(it, PRE, { policy: 'hook-succeeded' })),
          deployment('web', { secrets: ['hook-password'] }),
        ];
        for (const _ of ['install', 'upgrade']) {
          ends('success', await sim.deploy(objects, CHART));
          assert.deepEqual(hooksLeft(sim), ['Secret/hook-password', 'PersistentVolumeClaim/hook-data']);
        }
      }));

    it('stay for a post hook that uses them', () =>
      simulate(async (sim) => {
        const objects = [
          asHook(secret('hook-password'), PRE, { policy: 'hook-succeeded' }),
          deployment('web'),
          hookJob('hook-a', POST, { secrets: ['hook-password'] }),
        ];
        ends('success', await sim.deploy(objects, CHART));
      }));

    it('fail no deploy if they cannot be deleted', () =>
      simulate(async (sim) => {
        const intercept = (call, perform) =>
          call.verb === 'delete' && call.kind === 'Job' ? Promise.reject(forbidden(call)) : perform();
        const objects = [hookJob('hook-a', PRE, { policy: ALWAYS }), deployment('web')];
        const run = ends('success', await sim.deploy(objects, { ...CHART, intercept }));
        assert.match(warned(run).join(), /Not all hooks were deleted/);
      }));
  });

  describe('that ran only on the install, or have been deleted,', () => {
    const chart = (n) => [
      asHook(secret('hook-root'), 'pre-install'),
      asHook(configMap('hook-script'), PRE, { weight: -1, policy: 'hook-succeeded' }),
      hookJob('hook-migrate', PRE, { policy: 'hook-succeeded', configMaps: ['hook-script'] }),
      hookJob('hook-seed', 'post-install'),
      deployment('web', { image: `shop:${n}` }),
    ];
    const deploy = async (sim, ...versions) => {
      for (const n of versions) ends('success', await sim.deploy(chart(n), CHART));
      await sim.sleep(5000);
    };

    it('are no drift to status', () =>
      simulate(async (sim) => {
        for (const n of [1, 2]) {
          await deploy(sim, n);
          const { resources } = ends('success', await sim.status()).result;
          assert.ok(resources.some(({ name }) => name === 'web'));
          assert.deepEqual(
            resources.filter(({ drift }) => drift),
            [],
          );
        }
      }));

    it('are no failure to status while they are terminating', () =>
      simulate(async (sim) => {
        const hook = hookJob('hook-a', POST, { kind: 'Pod', policy: 'hook-succeeded' });
        hook.metadata.finalizers = ['example.com/slow'];
        ends('success', await sim.deploy([hook, deployment('web')], CHART));
        ends('success', await sim.status());
        assert.ok(sim.cluster.get('Pod', 'hook-a').metadata.deletionTimestamp);
      }));

    it('are neither run, written nor pruned by a rollback to the install or back from it', () =>
      simulate(async (sim) => {
        await deploy(sim, 1, 2);
        const [starts, root] = [startsIn(sim), sim.cluster.get('Secret', 'hook-root')];
        for (const to of [1, 2]) {
          ends('success', await sim.rollback({ to }));
          assert.equal(sim.cluster.get('Deployment', 'web').spec.template.spec.containers[0].image, `shop:${to}`);
          assert.deepEqual(hooksLeft(sim), ['Secret/hook-root', 'Job/hook-seed']);
          assert.equal(sim.cluster.get('Secret', 'hook-root').metadata.uid, root.metadata.uid);
        }
        await deploy(sim, 2);
        assert.deepEqual(starts, ['web', 'web', 'hook-migrate']);
      }));

    it('leave nothing behind after a delete', () =>
      simulate(async (sim) => {
        await deploy(sim, 1, 2);
        ends('success', await sim.delete({ yes: true }));
        await sim.sleep(5000);
        assert.deepEqual(contentsOf(sim), []);
      }));
  });
});
