import assert from 'node:assert/strict';
import { configMap } from '../sim/harness.js';
import {
  afterFirstRelease,
  app,
  assertNothingRemains,
  blamed,
  CANARY,
  check,
  failsInCanary,
  migrate,
  stepsOf,
  untilHeld,
} from './canary-support.js';
import { running, version } from './release-support.js';
import { ends, isRunning } from './support.js';

const TWIN = 'Deployment/web-canary';
const CHECK = 'Job/smoke-canary-1-\\*';
const named = (sim, kind, prefix) =>
  sim.cluster.list(kind).find(({ metadata }) => metadata.name.startsWith(prefix))?.metadata.name;

const BAD_RELEASES = [
  ['an image that is missing', app(2, { image: 'missing:2' }), `${TWIN} failed ImageNotFound`],
  ['a crash at the start', app(2, { runMs: 500, exitCode: 1 }), `${TWIN} failed`],
  ['a crash during the hold', app(2, { runMs: 6000, exitCode: 1 }), `${TWIN} failed`],
  ['a loss of readiness during the hold', app(2, { unreadyAfterMs: 6000 }), `${TWIN} failed`],
  ['a crash during the second step', app(2, { runMs: 18_000, exitCode: 1 }), `${TWIN} failed`],
  ['a bad value', app(2, { fatal: 'mode-2' }), `${TWIN} failed`],
  [
    'a bad value in a volume',
    app(2, { fatal: 'mode-2', configMaps: [], mounts: [{ configMap: 'settings' }] }),
    `${TWIN} failed`,
  ],
  ['a check that fails', [...app(2), check({ exitCode: 1 })], `${CHECK} failed`],
  ['a check that fails after the hold', [...app(2), check({ exitCode: 1, runMs: 30_000 })], `${CHECK} failed`],
  ['a Pod check that fails', [...app(2), check({ kind: 'Pod', exitCode: 1 })], 'Pod/smoke-canary-1-\\* failed'],
  ['a check with no image', [...app(2), check({ image: 'missing:1' })], `${CHECK} failed ImageNotFound`],
  ['a check with no such command', [...app(2), check({ command: ['no-such-probe'] })], `${CHECK} failed`],
];

describe('a canary that fails', () => {
  for (const [what, objects, cause] of BAD_RELEASES) {
    it(`spares the running version ${what}`, () =>
      afterFirstRelease(async (sim) => {
        const run = await failsInCanary(sim, [...objects, migrate(2)]);
        assert.match(blamed(run).join('\n'), new RegExp(`^${cause}.*$`));
      }));
  }

  it('spares the running version a bad value that is the only change', () =>
    afterFirstRelease(
      (sim) => failsInCanary(sim, app(1, { fatal: 'bad' }).with(0, configMap('settings', { MODE: 'bad' }))),
      { objects: app(1, { fatal: 'bad' }) },
    ));

  it('times out on pods that never get ready', () =>
    afterFirstRelease((sim) =>
      failsInCanary(sim, app(2, { readyAfterMs: -1 }), { status: 'timeout', timeoutMs: 30_000 }),
    ));

  it('times out on a check that never ends', () =>
    afterFirstRelease((sim) =>
      failsInCanary(sim, [...app(2), check({ runMs: 3_600_000 })], { status: 'timeout', timeoutMs: 30_000 }),
    ));

  it('does not pass a check that is declared suspended', () =>
    afterFirstRelease((sim) =>
      failsInCanary(sim, [...app(2), check({ spec: { suspend: true } })], { status: 'timeout' }),
    ));

  for (const [what, act] of Object.entries({
    suspended: (sim, name) =>
      sim.cluster.update('Job', name, ({ spec }) => void Object.assign(spec, { suspend: true }), 'alice'),
    deleted: (sim, name) => sim.cluster.delete('Job', name, 'alice'),
  })) {
    it(`does not pass a check that is ${what} while it runs`, () =>
      afterFirstRelease(async (sim) => {
        const meanwhile = () =>
          sim.until(() => isRunning(sim, 'smoke')).then(() => act(sim, named(sim, 'Job', 'smoke')));
        await failsInCanary(sim, [...app(2), check({ runMs: 5000, termExitCode: 0 })], {
          meanwhile,
          status: what === 'deleted' ? 'failure' : 'timeout',
        });
      }));
  }

  for (const [what, act] of Object.entries({
    deleted: (sim) => sim.cluster.delete('Deployment', 'web-canary', 'alice'),
    'scaled to zero': (sim) => sim.cluster.scale('Deployment', 'web-canary', 0, 'alice'),
    'removed with its expiry': (sim) => sim.cluster.delete('Job', named(sim, 'Job', 'davit-canary'), 'alice'),
  })) {
    it(`does not pass a twin that is ${what} during the hold`, () =>
      afterFirstRelease((sim) =>
        failsInCanary(sim, app(2), { meanwhile: (run) => untilHeld(sim, run).then(() => act(sim)) }),
      ));
  }

  it('does not wait for a long check once a pod has crashed during the hold', () =>
    afterFirstRelease(async (sim) => {
      const run = await failsInCanary(sim, [...app(2, { runMs: 6000, exitCode: 1 }), check({ runMs: 200_000 })]);
      assert.match(blamed(run).join(), new RegExp(`^${TWIN} failed`));
      assert.ok(run.result.durationMs < 60_000, `${run.result.durationMs} ms`);
    }));

  it('does not wait for the hold once a check has failed', () =>
    afterFirstRelease(async (sim) => {
      const run = await failsInCanary(sim, [...app(2), check({ exitCode: 1 })], { canaryForMs: 600_000 });
      assert.ok(run.result.durationMs < 30_000, `${run.result.durationMs} ms`);
    }));

  it('has nothing to undo with --rollback-on-failure', () =>
    afterFirstRelease((sim) =>
      failsInCanary(sim, [...app(2, { image: 'missing:2' }), migrate(2)], { rollbackOnFailure: true }),
    ));
});

describe('a deploy with a canary that fails elsewhere', () => {
  it('removes the copies after a failed migration, and starts no twin', () =>
    afterFirstRelease(async (sim) => {
      const run = ends('failure', await sim.deploy([...app(2), migrate(2, { exitCode: 1 })], CANARY));
      assert.deepEqual([stepsOf(run), running(sim)], [[], version(1)]);
      await assertNothingRemains(sim);
    }));

  it('puts the configuration back too with --rollback-on-failure, if the rollout fails', () =>
    afterFirstRelease(async (sim) => {
      const objects = [...app(2), migrate(2, { phase: 'postdeploy', exitCode: 1 })];
      const run = ends('failure', await sim.deploy(objects, { ...CANARY, rollbackOnFailure: true }));
      assert.deepEqual([run.result.canary.passed, running(sim)], [true, version(1)]);
      await assertNothingRemains(sim);
    }));
});
