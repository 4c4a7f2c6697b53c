import assert from 'node:assert/strict';
import { configMap, cronJob, deployment, migration, simulate } from '../sim/harness.js';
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
  it('reads each kind once, and writes nothing', () =>
    simulate(async (sim) => {
      const objects = [configMap(), cronJob(), deployment('web', { probe: true })];
      await sim.deploy(objects);
      await sim.sleep(10_000);
      const { writes, intercept } = writeLog();
      const reads = [];
      const counting = (call, perform) => {
        if (['ConfigMap', 'CronJob'].includes(call.kind)) reads.push(`${call.verb} ${call.kind}`);
        return intercept(call, perform);
      };
      ends('success', await sim.deploy(objects, { intercept: counting }));
      assert.deepEqual({ reads: reads.sort(), writes }, { reads: ['list ConfigMap', 'list CronJob'], writes: [] });
    }));
});
