import assert from 'node:assert/strict';
import { TYPES } from '../../src/model/resource-type.js';
import { unfinishedTaskGuard } from '../../src/plan/guards/tasks.js';
import { configMap, migration, simulate } from '../sim/harness.js';
import { concurrencyOf, ends, errorsOf, isRunning, resultFor, warningsOf } from './support.js';

async function interrupted(sim, objects, options = {}, when = () => isRunning(sim, 'migrate')) {
  const run = sim.start('deploy', objects, options);
  await sim.until(when);
  run.interrupt();
  return ends('interrupted', await run.done);
}

describe("an earlier deploy's Job that is failing, and whose pod is still being stopped", () => {
  it('is waited for, and not deleted', () => {
    const status = { failed: 1, conditions: [{ type: 'FailureTarget', status: 'True' }] };
    const object = { ...migration('migrate', { kind: 'Job' }), status };
    const task = { type: TYPES.job, object, isOurs: true, isInTheWay: true };
    assert.deepEqual(unfinishedTaskGuard(task, [], { hasFailed: true }), { action: 'wait' });
  });

  it('is run again once that pod has stopped, even if it is no task', () =>
    simulate(async (sim) => {
      const spec = { completions: 2, parallelism: 2 };
      const job = migration('migrate', { kind: 'Job', phase: 'apply', runMs: 60_000, termMs: 20_000, spec });
      const first = sim.deploy([job]);
      await sim.sleep(5000);
      sim.cluster.evict(sim.cluster.list('Pod')[0].metadata.name, 'ops');
      ends('failure', await first);
      assert.ok(isRunning(sim, 'migrate'));
      assert.equal(resultFor(ends('success', await sim.deploy([job])), 'Job/migrate').action, 'replaced');
    }));
});

describe("an earlier deploy's task that has done part of its work", () => {
  const backfill = (name = 'migrate') => migration(name, { kind: 'Job', runMs: 5000, spec: { completions: 3 } });
  async function leavePartDone(sim, name) {
    await interrupted(sim, [backfill(name)], {}, () => sim.cluster.list('Job')[0]?.status.succeeded);
    return sim.cluster.list('Job')[0].metadata;
  }
  async function suspend(sim, { name }) {
    sim.cluster.update('Job', name, ({ spec }) => Object.assign(spec, { suspend: true }), 'ops');
    await sim.sleep(5000);
  }

  it('is not deleted if only a main container has succeeded, and its other pod cannot start', () =>
    simulate(async (sim) => {
      const spec = { completions: 2, parallelism: 2, backoffLimit: 6 };
      const job = migration('migrate', { kind: 'Job', sidecar: true, runMs: 20_000, configMaps: ['settings'], spec });
      await interrupted(sim, [configMap('settings'), job]);
      await sim.sleep(3000);
      sim.cluster.delete('ConfigMap', 'settings', 'ops');
      sim.cluster.evict(sim.cluster.list('Pod')[0].metadata.name, 'ops');
      assert.match(errorsOf(ends('failure', await sim.deploy([configMap('other')]))), /has done part of its work/);
      assert.ok(sim.cluster.get('Job', 'migrate'));
    }));

  for (const prune of [true, false]) {
    it(`is left alone by a deploy with no task if it is suspended, with prune ${prune}`, () =>
      simulate(async (sim) => {
        const job = await leavePartDone(sim);
        await suspend(sim, job);
        assert.match(warningsOf(ends('success', await sim.deploy([configMap()], { prune })))[0].message, /suspended/);
        assert.equal(sim.cluster.get('Job', job.name).metadata.uid, job.uid);
      }));
  }

  for (const name of ['migrate', 'migrate-']) {
    it(`stops both diff and a deploy that would run ${name} if it is suspended`, () =>
      simulate(async (sim) => {
        const job = await leavePartDone(sim, name);
        await suspend(sim, job);
        for (const command of ['diff', 'deploy']) {
          const run = await sim[command]([configMap(), backfill(name)], { prune: false });
          assert.match(errorsOf(ends('failure', run)), /suspended\. Resume it .* delete job\/migrate/);
        }
        assert.deepEqual(
          sim.cluster.list('Job').map(({ metadata }) => metadata.uid),
          [job.uid],
        );
        assert.equal(sim.cluster.get('ConfigMap', 'settings'), undefined);
      }));
  }

  it('is not deleted if its next pod cannot start', () =>
    simulate(async (sim) => {
      const job = migration('migrate', { kind: 'Job', runMs: 5000, configMaps: ['outside'], spec: { completions: 3 } });
      sim.cluster.create(configMap('outside'), 'ops');
      await interrupted(sim, [job]);
      sim.cluster.delete('ConfigMap', 'outside', 'ops');
      await sim.sleep(20_000);
      const { uid } = sim.cluster.get('Job', 'migrate').metadata;
      assert.match(errorsOf(ends('failure', await sim.deploy([backfill()]))), /has done part of its work/);
      assert.equal(sim.cluster.get('Job', 'migrate').metadata.uid, uid);
    }));
});

describe("an earlier deploy's task that runs nothing", () => {
  for (const [what, options] of Object.entries({
    'has no image': { image: 'missing' },
    'keeps crashing': { restartPolicy: 'OnFailure', exitCode: 1 },
  })) {
    it(`is deleted if it ${what}`, () =>
      simulate(async (sim) => {
        ends('failure', await sim.deploy([migration('migrate-', options)]));
        ends('success', await sim.deploy([migration('migrate-')], { prune: false }));
        assert.equal(sim.cluster.list('Pod').length, 1);
      }));
  }

  it('is replaced if its own manifest has always kept it suspended', () =>
    simulate(async (sim) => {
      for (const image of ['shop:1', 'shop:2']) {
        const job = migration('manual', { kind: 'Job', image, spec: { suspend: true } });
        job.metadata.annotations = {};
        ends('success', await sim.deploy([job]));
        assert.equal(sim.cluster.get('Job', 'manual').spec.template.spec.containers[0].image, image);
      }
    }));

  it('does not block a new inventory if only its sidecar ever started', () =>
    simulate(async (sim) => {
      ends('failure', await sim.deploy([migration('migrate-', { image: 'missing', sidecar: true })]));
      const run = ends('success', await sim.deploy([migration('migrate-')], { inventory: 'shop' }));
      assert.match(warningsOf(run)[0].message, /it cannot start/);
    }));
});

describe("an earlier deploy's task that is still running", () => {
  const labels = { app: 'shop', tier: 'web' };
  const task = (name, options = {}) => migration(name, { runMs: 60_000, labels, ...options });
  const selector = 'app=shop';

  for (const [before, after] of [
    [{}, {}],
    [{}, { selector }],
    [{}, { inventory: 'shop' }],
    [{ selector }, { selector: 'app=shop,tier=web' }],
    [{ selector }, { selector, inventory: 'shop' }],
    [{ selector }, {}],
    [{ inventory: 'shop' }, { inventory: 'renamed', adopt: true }],
  ]) {
    for (const [kind, first, second] of [
      ['Pod', 'migrate-', 'migrate-'],
      ['Job', 'migrate-4f9c01a', 'migrate-77b02e1'],
    ]) {
      it(`is waited for: a ${kind} ${first}, from ${JSON.stringify(before)} to ${JSON.stringify(after)}`, () =>
        simulate(async (sim) => {
          const containers = concurrencyOf(sim, 'migrate');
          await interrupted(sim, [task(first, { kind })], before);
          ends('success', await sim.deploy([task(second, { kind })], after));
          assert.deepEqual([containers.started, containers.most], [2, 1]);
        }));
    }
  }

  for (const [first, second] of [
    ['migrate', 'migrate'],
    ['migrate-', 'migrate-'],
    ['migrate-4f9c01a', 'migrate-77b02e1'],
  ]) {
    it(`is waited for while its pod stops, if its Job ${first} was deleted`, () =>
      simulate(async (sim) => {
        const containers = concurrencyOf(sim, 'migrate');
        await interrupted(sim, [task(first, { kind: 'Job', termMs: 20_000 })]);
        sim.cluster.delete('Job', sim.cluster.list('Job')[0].metadata.name, 'ops');
        await sim.sleep(1000);
        ends('success', await sim.deploy([task(second, { kind: 'Job' })]));
        assert.deepEqual([containers.started, containers.most], [2, 1]);
      }));
  }

  it('is not confused with a Job of the set whose name looks generated', () =>
    simulate(async (sim) => {
      const backfill = migration('db-bkfll', { kind: 'Job', runMs: 7_200_000 });
      backfill.metadata.annotations = { 'davit/required-rollout': 'none' };
      const release = [migration('db-', { kind: 'Job' }), backfill];
      await sim.deploy(release);
      await sim.until(() => isRunning(sim, 'db-bkfll'));
      ends('success', await sim.deploy(release));
    }));

  it('is waited for under another name and selector, if this deploy would prune it', () =>
    simulate(async (sim) => {
      const containers = concurrencyOf(sim, 'migrate');
      await interrupted(sim, [task('migrate-users')], { selector });
      ends('success', await sim.deploy([task('migrate-orders')]));
      assert.deepEqual([containers.started, containers.most], [2, 1]);
    }));

  it('is waited for if the first deploy with an inventory had no task', () =>
    simulate(async (sim) => {
      const containers = concurrencyOf(sim, 'migrate');
      await interrupted(sim, [task('migrate-')]);
      ends('success', await sim.deploy([configMap()], { inventory: 'shop' }));
      ends('success', await sim.deploy([configMap(), task('migrate-')], { inventory: 'shop' }));
      assert.deepEqual([containers.started, containers.most], [2, 1]);
    }));

  it("is not waited for if it is a neighbour's with the same generateName", () =>
    simulate(async (sim) => {
      const containers = concurrencyOf(sim, 'migrate');
      await interrupted(sim, [task('migrate-', { labels: { app: 'blog' } })], { selector: 'app=blog' });
      ends('success', await sim.deploy([task('migrate-')], { selector }));
      assert.equal(containers.most, 2);
    }));

  it('may finish just after the time limit, and then has its sidecar stopped', () =>
    simulate(async (sim) => {
      const task = (runMs) => [migration('migrate', { kind: 'Job', sidecar: true, runMs })];
      ends('timeout', await sim.deploy(task(40_000), { timeoutMs: 8000 }));
      const intercept = async (call, perform) => {
        const hasTimedOut = run.events.some(({ verdict }) => verdict === 'timed-out');
        if (call.kind === 'Pod' && hasTimedOut) await sim.sleep(5000);
        return perform();
      };
      const run = sim.start('deploy', task(1000), { timeoutMs: 30_000, intercept });
      ends('success', await run.done);
    }));

  it('may fail just within the time limit, and take a while longer to stop', () =>
    simulate(async (sim) => {
      const spec = { activeDeadlineSeconds: 295 };
      await interrupted(sim, [task('migrate', { kind: 'Job', runMs: undefined, termMs: 10_000, spec })]);
      ends('success', await sim.deploy([task('migrate', { kind: 'Job' })]));
    }));

  for (const podLabels of [{ app: 'migrate' }, { 'job-name': 'other' }]) {
    it(`is not deleted if it is a Job that selects its pods by ${JSON.stringify(podLabels)}`, () =>
      simulate(async (sim) => {
        const spec = { manualSelector: true, selector: { matchLabels: podLabels } };
        const job = task('migrate', { kind: 'Job', runMs: undefined, spec });
        job.spec.template.metadata = { ...job.spec.template.metadata, labels: podLabels };
        await interrupted(sim, [job]);
        const { uid } = sim.cluster.get('Job', 'migrate').metadata;
        assert.match(errorsOf(ends('timeout', await sim.deploy([job], { timeoutMs: 5000 }))), /still running/);
        assert.equal(sim.cluster.get('Job', 'migrate').metadata.uid, uid);
      }));
  }

  it('times the deploy out, with nothing written, if it does not end', () =>
    simulate(async (sim) => {
      await interrupted(sim, [task('migrate', { runMs: undefined })]);
      assert.match(errorsOf(ends('timeout', await sim.deploy([configMap()]))), /still running.*delete pod\/migrate/);
      assert.equal(sim.cluster.get('ConfigMap', 'settings'), undefined);
      assert.ok(isRunning(sim, 'migrate'));
    }));
});
