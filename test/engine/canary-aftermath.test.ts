// The moments between a canary's stages, and what a canary that has not ended well means for later commands.
import assert from 'node:assert/strict';
import { configMap, deployment } from '../sim/harness.js';
import {
  afterFirstRelease,
  app,
  CANARY,
  changesFrom,
  check,
  failsInCanary,
  migrate,
  remainsOf,
  stepsOf,
  untilHeld,
} from './canary-support.js';
import { ends, isRunning, resultFor } from './support.js';

const twinPodOf = (sim) => sim.cluster.list('Pod').find(({ metadata }) => metadata.name.startsWith('web-canary'));
const withExtra = [configMap('extra'), ...app(1, { configMaps: ['extra'] })];

describe('a canary between its holds', () => {
  for (const [what, failure] of [
    ['crashes', { runMs: 30_000, exitCode: 1 }],
    ['loses readiness', { unreadyAfterMs: 30_000 }],
  ]) {
    it(`does not wait for a check that outlasts the hold once a pod ${what}`, () =>
      afterFirstRelease(async (sim) => {
        const { result } = await failsInCanary(sim, [...app(2, failure), check({ runMs: 200_000 })]);
        assert.ok(result.durationMs < 60_000, `${result.durationMs} ms`);
      }));
  }

  it('fails if a pod of the first step crashes while those of the second start', () =>
    afterFirstRelease(async (sim) => {
      const meanwhile = async (run) => {
        await sim.until(() => stepsOf(run).includes('started 2'));
        const { name } = twinPodOf(sim).metadata;
        await sim.sleep(1000);
        sim.cluster.oomKill(name);
      };
      await failsInCanary(sim, app(2, { readyAfterMs: 8000 }), { meanwhile });
    }));
});

describe('after a canary that did not pass', () => {
  it('--rollback-on-failure leaves the running version alone when the next canary fails too', () =>
    afterFirstRelease(async (sim) => {
      sim.cluster.update('ConfigMap', 'settings', ({ data }) => void Object.assign(data, { MODE: 'hotfix' }), 'alice');
      const changes = changesFrom(sim);
      for (const n of [2, 3])
        ends('failure', await sim.deploy(app(n, { image: `missing:${n}` }), { ...CANARY, rollbackOnFailure: true }));
      assert.deepEqual(
        changes.filter((it) => !it.includes('-canary')),
        [],
      );
    }));

  it('the earlier release is still the current one, also once --rollback-on-failure has undone predeploy', () =>
    afterFirstRelease(
      async (sim) => {
        const bad = (n) => app(n, { image: `missing:${n}` });
        ends('failure', await sim.deploy([configMap('unread'), ...bad(2)], CANARY));
        assert.equal((await sim.status()).result.revision, 1);
        const options = { ...CANARY, rollbackOnFailure: true };
        const { result } = ends(
          'failure',
          await sim.deploy([configMap('unread', { MODE: 'new' }), ...bad(3)], options),
        );
        assert.deepEqual([result.rollbackTo, result.rollbackCommand], [1, undefined]);
        assert.equal((await sim.status()).result.revision, 1);
      },
      { objects: [configMap('unread'), ...app(1)] },
    ));

  for (const options of [CANARY, { rollbackOnFailure: true }]) {
    it(`delete spares an application that shares the history, with ${Object.keys(options)}`, () =>
      afterFirstRelease(
        async (sim) => {
          ends('success', await sim.deploy([deployment('other')], { prune: false }));
          const bad = [configMap('extra'), ...app(2, { image: 'missing:2' })];
          ends('failure', await sim.deploy(bad, { ...options, prune: false }));
          await sim.delete({ yes: true });
          assert.deepEqual(
            sim.cluster.list('Deployment').map(({ metadata }) => metadata.name),
            ['other'],
          );
          assert.equal(sim.cluster.get('ConfigMap', 'extra'), undefined);
        },
        { options: { prune: false } },
      ));
  }

  it('a migration that was interrupted can still start its next pod', () =>
    afterFirstRelease(async (sim) => {
      const objects = [...app(2), migrate(2, { runMs: 20_000, spec: { completions: 2, parallelism: 1 } })];
      const run = sim.start('deploy', objects, CANARY);
      await sim.until(() => isRunning(sim, 'migrate'));
      run.interrupt();
      await run.done;
      ends('success', await sim.deploy(objects, CANARY));
    }));

  it('an expiry that owns nothing keeps nothing from being pruned', () =>
    afterFirstRelease(async (sim) => {
      const run = sim.start('deploy', withExtra, CANARY);
      await sim.until(() => remainsOf(sim).length > 0);
      run.kill();
      assert.equal(resultFor(ends('success', await sim.deploy(app(1))), 'ConfigMap/extra').action, 'pruned');
    }));

  it('diff prunes what only the leftovers use, as the deploy will', () =>
    afterFirstRelease(async (sim) => {
      const run = sim.start('deploy', withExtra, CANARY);
      await untilHeld(sim, run);
      run.kill();
      for (const command of [sim.diff, sim.deploy])
        assert.equal(resultFor(ends('success', await command(app(1))), 'ConfigMap/extra').action, 'pruned');
    }));
});
