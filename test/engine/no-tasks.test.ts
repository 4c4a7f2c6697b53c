import assert from 'node:assert/strict';
import {
  asHook,
  CHART,
  configMap,
  deployment,
  headersIn,
  hookJob,
  migration,
  secret,
  simulate,
} from '../sim/harness.js';
import { contentsOf, historyOf, recorded, warned } from './release-support.js';
import { concurrencyOf, ends, errorsOf, isRunning, writeLog } from './support.js';

const NO_TASKS = { tasks: false };
const PRE = 'pre-install,pre-upgrade';
const SETS = { 'a namespace': {}, 'an inventory': { inventory: 'shop' }, 'server-side apply': { serverSide: true } };

const idOf = (n) => `4f9c01a-0000000${n}`;
const tasksOf = (n) => [
  migration('task-fixed'),
  migration('task-generated-'),
  migration(`task-id-${idOf(n)}`, { kind: 'Job', configMaps: [`script-${idOf(n)}`] }),
  configMap(`script-${idOf(n)}`),
  migration('task-after', { kind: 'Job', phase: 'postdeploy' }),
  migration('task-plain', { kind: 'Job', phase: null, annotations: { 'davit/run': 'always' } }),
];
const release = (n, id = n) => [configMap(), deployment('web', { image: `shop:${n}` }), ...tasksOf(id)];
const changesOf = ({ events }) =>
  events.flatMap(({ type, action, resource }) =>
    type === 'change' && action !== 'unchanged' ? `${action} ${resource.kind}/${resource.name}` : [],
  );
const noticesOf = ({ events }) => events.flatMap(({ type, message }) => (type === 'notice' ? message : [])).join('\n');
const tasksIn = (sim) => contentsOf(sim).filter((key) => /\/(task|script)-/.test(key));

describe('--no-tasks', () => {
  for (const [set, options] of Object.entries(SETS)) {
    it(`deploys the rest, and leaves the earlier tasks to a later deploy, with ${set}`, () =>
      simulate(async (sim) => {
        ends('success', await sim.deploy([...release(1), configMap('dropped')], options));
        const [before, runs] = [tasksIn(sim), concurrencyOf(sim, 'task-')];

        const run = ends('success', await sim.deploy(release(2), { ...options, ...NO_TASKS }));
        assert.match(noticesOf(run), /--no-tasks skips Pod\/task-fixed, Pod\/task-generated-\*, Job\/task-id-/);
        assert.equal(runs.started, 0);
        assert.deepEqual(tasksIn(sim), before);
        assert.equal(sim.cluster.get('Deployment', 'web').spec.template.spec.containers[0].image, 'shop:2');
        assert.equal(sim.cluster.get('ConfigMap', 'dropped'), undefined);
        assert.deepEqual(headersIn(historyOf(sim)).at(-1).tasks, []);

        ends('success', await sim.deploy(release(3), options));
        // A pruned Job's pod is left to the garbage collector.
        await sim.sleep(5000);
        assert.deepEqual(
          tasksIn(sim).filter((key) => key.includes(idOf(1))),
          [],
        );
      }));

    it(`finds no drift in a set that was just deployed, with ${set}`, () =>
      simulate(async (sim) => {
        const replaced = configMap(
          'replaced',
          {},
          { annotations: { 'davit/deploy-method-override': 'replace-force' } },
        );
        ends('success', await sim.deploy([...release(1), replaced], options));
        const check = () => sim.diff([...release(1, 2), replaced], { ...options, ...NO_TASKS });
        assert.deepEqual(changesOf(ends('success', await check())), []);

        sim.cluster.update('ConfigMap', 'settings', (live) => ({ ...live, data: { MODE: 'edited' } }));
        assert.match(changesOf(await check()).join(), /^\S+ ConfigMap\/settings$/);
      }));
  }

  it('is the same release as with its tasks, so that repeating one records and writes nothing', () =>
    simulate(async (sim) => {
      ends('success', await sim.deploy(release(1)));
      const { writes, recordWrites, intercept } = writeLog();
      const again = ends('success', await sim.deploy(release(1), { ...NO_TASKS, intercept }));
      assert.deepEqual([writes, recordWrites, again.result.revision], [[], [], 1]);
    }));

  it('leaves a release that has no drift, that can be watched and rolled back to, and whose tasks can follow', () =>
    simulate(async (sim) => {
      const runs = concurrencyOf(sim, 'task-');
      for (const n of [1, 2]) ends('success', await sim.deploy(release(n), NO_TASKS));
      const { resources } = ends('success', await sim.status()).result;
      assert.deepEqual(
        resources.map(({ name, drift }) => [name, drift]),
        [
          ['settings', undefined],
          ['web', undefined],
        ],
      );
      ends('success', await sim.watch(release(2), NO_TASKS));
      ends('success', await sim.rollback());
      assert.equal(runs.started, 0);

      ends('success', await sim.deploy(release(1)));
      assert.equal(runs.started, 5);
      assert.equal(recorded(sim).length, 4);
    }));

  it('writes the hooks that the application needs, and skips those that only serve tasks', () =>
    simulate(async (sim) => {
      const chart = (mode) => [
        asHook(configMap('shared', { MODE: mode }), PRE),
        asHook(secret('for-upgrades'), 'pre-upgrade'),
        asHook(configMap('fleeting'), PRE, { policy: 'hook-succeeded' }),
        hookJob('task-migrate', 'pre-upgrade', { configMaps: ['shared'], secrets: ['for-upgrades'] }),
        hookJob('task-seed', 'post-install'),
        deployment('web', { configMaps: ['shared'] }),
      ];
      const [options, runs] = [{ ...CHART, ...NO_TASKS }, concurrencyOf(sim, 'task-')];
      const first = ends('success', await sim.deploy(chart('a'), options));
      assert.match(warned(first).join(), /first deploy, and --no-tasks skips its install tasks/);
      assert.deepEqual(changesOf(ends('success', await sim.diff(chart('a'), options))), []);
      assert.deepEqual(changesOf(await sim.diff(chart('b'), options)), ['replaced ConfigMap/shared']);

      ends('success', await sim.deploy(chart('b'), options));
      assert.deepEqual(
        (await sim.status()).result.resources.filter(({ drift }) => drift),
        [],
      );
      assert.deepEqual([runs.started, sim.cluster.get('Secret', 'for-upgrades')], [0, undefined]);
    }));

  it('prunes nothing that a skipped task names', () =>
    simulate(async (sim) => {
      const objects = [deployment(), migration('task', { configMaps: ['script'] })];
      ends('success', await sim.deploy([...objects, configMap('script')]));
      ends('success', await sim.deploy(objects, NO_TASKS));
      assert.ok(sim.cluster.get('ConfigMap', 'script'));
    }));

  it('writes what depends on a skipped task, with no warning', () =>
    simulate(async (sim) => {
      const annotations = { 'config.kubernetes.io/depends-on': 'batch/namespaces/shop/Job/task' };
      const objects = [deployment('web', { annotations }), migration('task', { kind: 'Job' })];
      assert.deepEqual(warned(ends('success', await sim.deploy(objects, NO_TASKS))), []);
      assert.ok(sim.cluster.get('Deployment', 'web'));
    }));

  it("waits for an earlier deploy's task that is running", () =>
    simulate(async (sim) => {
      const objects = [deployment(), migration('task', { runMs: 60_000 })];
      const killed = sim.start('deploy', objects);
      await sim.until(() => isRunning(sim, 'task'));
      killed.kill();
      ends('success', await sim.deploy(objects, NO_TASKS));
      assert.equal(sim.cluster.get('Pod', 'task').status.phase, 'Succeeded');
    }));

  it('leaves an earlier task that cannot start, with a warning', () =>
    simulate(async (sim) => {
      const objects = [deployment(), migration('task', { image: 'missing:1' })];
      ends('failure', await sim.deploy(objects));
      const run = ends('success', await sim.deploy(objects, NO_TASKS));
      assert.match(warned(run).join(), /--no-tasks leaves it alone/);
      assert.ok(sim.cluster.get('Pod', 'task'));
    }));

  it("still runs a canary's checks, with what they share with a task", () =>
    simulate(async (sim) => {
      const objects = (n) => [
        ...release(n),
        migration('check', { kind: 'Job', phase: 'canary', exitCode: 1, configMaps: [`script-${idOf(n)}`] }),
      ];
      ends('success', await sim.deploy(objects(1)));
      const [tasks, checks] = [concurrencyOf(sim, 'task-'), concurrencyOf(sim, 'check')];
      ends('failure', await sim.deploy(objects(2), { ...NO_TASKS, canary: '1' }));
      assert.deepEqual([tasks.started, checks.started], [0, 1]);
    }));

  it('refuses a --recreate that names a task', () =>
    simulate(async (sim) => {
      const run = ends('failure', await sim.deploy(release(1), { ...NO_TASKS, recreate: ['Pod/task-fixed'] }));
      assert.match(errorsOf(run), /names an object that --no-tasks skips/);
      assert.deepEqual(contentsOf(sim), []);
    }));

  it('warns if the input has nothing but tasks', () =>
    simulate(async (sim) => {
      const run = ends('success', await sim.deploy([migration('task')], NO_TASKS));
      assert.deepEqual(warned(run), ['--no-tasks skips every object of the input: Pod/task.']);
    }));
});
