import assert from 'node:assert/strict';
import { configMap, cronJob, deployment, isForRecord, migration, simulate } from '../sim/harness.js';
import { ends, isRunning, resultFor, writeLog } from './support.js';

const slowMigration = (options = {}) => migration('migrate', { runMs: 30_000, ...options });

/** Deploys the objects, and then deploys them again while someone interferes during a migration. */
async function redeploy(sim, objects, task, interfere) {
  ends('success', await sim.deploy(objects));
  const run = sim.start('deploy', [...objects, task]);
  await sim.until(() => isRunning(sim, 'migrate'));
  interfere();
  return run.done;
}

describe('an object that changes while a migration runs', () => {
  it('is created again if it was deleted before its turn', () =>
    simulate(async (sim) => {
      const run = await redeploy(sim, [cronJob()], slowMigration(), () =>
        sim.cluster.delete('CronJob', 'report', 'ops'),
      );
      assert.equal(resultFor(ends('success', run), 'CronJob/report').action, 'created');
      assert.ok(sim.cluster.get('CronJob', 'report'));
    }));

  it('is applied again if it was edited before its turn', () =>
    simulate(async (sim) => {
      const edit = () =>
        sim.cluster.update('CronJob', 'report', ({ spec }) => Object.assign(spec, { schedule: '@daily' }), 'ops');
      assert.equal(
        resultFor(ends('success', await redeploy(sim, [cronJob()], slowMigration(), edit)), 'CronJob/report').action,
        'configured',
      );
      assert.equal(sim.cluster.get('CronJob', 'report').spec.schedule, '0 3 * * *');
    }));

  for (const [kind, object, task] of [
    ['ConfigMap', configMap(), slowMigration()],
    ['CronJob', cronJob(), slowMigration({ phase: 'postdeploy' })],
  ]) {
    it(`fails the deploy if it is a ${kind} that was deleted after its verdict`, () =>
      simulate(async (sim) => {
        const { name } = object.metadata;
        const run = await redeploy(sim, [object], task, () => sim.cluster.delete(kind, name, 'ops'));
        assert.equal(resultFor(ends('failure', run), `${kind}/${name}`).reason, 'Deleted');
      }));
  }

  it('is judged as it is then, if it is a custom resource that stalled', () =>
    simulate(async (sim) => {
      const widget = { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'cache' }, spec: {} };
      const report = (type) =>
        sim.cluster.update(
          'Widget',
          'cache',
          (live) => ({ ...live, status: { conditions: [{ type, status: 'True' }] } }),
          'operator',
          { subresource: 'status' },
        );
      await sim.deploy([widget], { verifyResult: false });
      report('Ready');
      const run = await redeploy(sim, [widget], slowMigration(), () => report('Stalled'));
      assert.equal(resultFor(ends('failure', run), 'Widget/cache').verdict, 'failed');
    }));

  it('is not run again if it is a finished Job that deleted itself', () =>
    simulate(async (sim) => {
      const seed = migration('seed', { kind: 'Job', phase: 'apply', spec: { ttlSecondsAfterFinished: 15 } });
      const run = await redeploy(sim, [seed], slowMigration(), () => {});
      assert.equal(resultFor(ends('success', run), 'Job/seed').action, 'unchanged');
      assert.equal(sim.cluster.get('Job', 'seed'), undefined);
    }));
});

describe('a deploy that waits for nothing', () => {
  it('reads nothing twice, and writes nothing', () =>
    simulate(async (sim) => {
      const objects = [configMap(), cronJob(), deployment('web', { probe: true })];
      await sim.deploy(objects);
      await sim.sleep(10_000);
      const { writes, intercept } = writeLog();
      const reads = [];
      const counting = (call, perform) => {
        if (['ConfigMap', 'CronJob'].includes(call.kind) && !isForRecord(call)) reads.push(`${call.verb} ${call.kind}`);
        return intercept(call, perform);
      };
      ends('success', await sim.deploy(objects, { intercept: counting }));
      // The list of ConfigMaps is that of their metadata, for pruning.
      assert.deepEqual(reads.sort(), ['get ConfigMap', 'list ConfigMap', 'list CronJob']);
      assert.deepEqual(writes, []);
    }));
});

describe('an object that others change while a task runs', () => {
  /** Deploys the objects with a long task, and interferes while it runs. */
  async function during(sim, objects, interfere, { phase, ...options } = {}) {
    const run = sim.start('deploy', [...objects, migration('migrate', { runMs: 60_000, phase })], options);
    await sim.until(() => isRunning(sim, 'migrate'));
    await interfere();
    return run.done;
  }

  it('is not taken back from an inventory that has adopted it', () =>
    simulate(async (sim) => {
      await sim.deploy([deployment()], { inventory: 'a' });
      const adopt = () => sim.deploy([deployment('web', { image: 'shop:9' })], { inventory: 'b', adopt: true });
      const run = ends('failure', await during(sim, [deployment()], adopt, { inventory: 'a' }));
      assert.match(resultFor(run, 'Deployment/web').message, /the inventory b-\w+ took it over/);
      await sim.deploy([configMap()], { inventory: 'a' });
      assert.equal(sim.cluster.get('Deployment', 'web').spec.template.spec.containers[0].image, 'shop:9');
    }));

  for (const serverSide of [false, true]) {
    it(`keeps the count that it was scaled to if it is unchanged, with serverSide ${serverSide}`, () =>
      simulate(async (sim) => {
        await sim.deploy([deployment()], { serverSide });
        const scale = () => sim.cluster.scale('Deployment', 'web', 3, 'ops');
        ends('success', await during(sim, [deployment()], scale, { serverSide }));
        assert.equal(sim.cluster.get('Deployment', 'web').spec.replicas, 3);
      }));
  }

  it('fails the deploy if it is an unchanged Job that was deleted', () =>
    simulate(async (sim) => {
      const job = migration('backfill', { kind: 'Job', runMs: 600_000 });
      job.metadata.annotations = { 'davit/required-rollout': 'none' };
      ends('success', await sim.deploy([job]));
      const run = await during(sim, [job], () => sim.cluster.delete('Job', 'backfill', 'ops'));
      assert.equal(resultFor(ends('failure', run), 'Job/backfill').reason, 'Deleted');
    }));

  it('fails the deploy if it is replaced by another of its name after its verdict', () =>
    simulate(async (sim) => {
      const replace = () => {
        sim.cluster.delete('CronJob', 'report', 'ops');
        sim.cluster.create(cronJob('report', { image: 'shop:0' }), 'ops');
      };
      const run = await during(sim, [cronJob()], replace, { phase: 'postdeploy' });
      assert.equal(resultFor(ends('failure', run), 'CronJob/report').reason, 'Deleted');
    }));
});
