import assert from 'node:assert/strict';
import { formatProblem } from '../../src/model/errors.js';
import { simulateFleet } from '../sim/fleet.js';
import { autoscaler, CHART, configMap, deployment, migration, secret, service, simulate } from '../sim/harness.js';
import { planFile } from '../sim/review.js';
import { forbidden, warned } from './release-support.js';
import { concurrencyOf, ends, errorsOf, resultFor, writeLog } from './support.js';

const web = (n, options = {}) =>
  deployment('web', { image: `shop:${n}`, secrets: ['database'], configMaps: ['settings'], ...options });
const shop = (n, options = {}) => [
  configMap('settings', { VERSION: `${n}` }),
  secret('database', { PASSWORD: `correct-horse-${n}` }),
  web(n, options),
  service('web'),
];
const refusing = (isRefused) => (call, perform) => (isRefused(call) ? Promise.reject(forbidden(call)) : perform());
const VIEWER = {
  serverValidation: false,
  intercept: refusing(({ verb, kind }) => /create|replace|patch|delete/.test(verb) || /Secret|Lease/.test(kind)),
};
const edit = (sim, kind, name, change) => sim.cluster.update(kind, name, (it) => void change(it), 'someone');

/** The options with which a deploy is held to the plan of this diff. */
async function save(sim, objects, options = {}) {
  const file = planFile();
  ends('success', await sim.diff(objects, { ...options, ...file.saving }));
  return file.deploying();
}

/** Asserts that the deploy fails and writes nothing. Returns the differences that it names. */
async function refused(sim, objects, options) {
  const { writes, recordWrites, intercept } = writeLog();
  const { result } = ends('failure', await sim.deploy(objects, { intercept, ...options }));
  assert.deepEqual([...writes, ...recordWrites], []);
  assert.equal(result.errors.at(-1).file, 'plan.json');
  return result.errors.slice(0, -1).map(({ resource, message }) => formatProblem({ resource, message }));
}

function afterFirst(objects, options, body) {
  return simulate(async (sim) => {
    ends('success', await sim.deploy(objects, options));
    await body(sim);
  });
}

describe('a reviewed plan', () => {
  for (const flags of [{}, { serverSide: true, inventory: 'shop' }]) {
    it(`outlasts what controllers do, and is used up by its deploy, with ${JSON.stringify(flags)}`, () => {
      const app = (n) => [...shop(n, { replicas: null }), autoscaler('web')];
      const options = { ...flags, canary: '50%', canaryForMs: 5000, restartOnConfigChange: true };
      return afterFirst([...app(1), configMap('old')], flags, async (sim) => {
        const plan = await save(sim, app(2), options);
        sim.cluster.demand('web', 4);
        sim.cluster.evict(sim.cluster.list('Pod')[0].metadata.name);
        edit(sim, 'Service', 'web', ({ metadata }) => Object.assign(metadata, { labels: { team: 'a' } }));
        edit(sim, 'Deployment', 'web', ({ spec }) =>
          Object.assign(spec.template.metadata, { annotations: { a: 'b' } }),
        );
        await sim.sleep(30_000);
        assert.equal(sim.cluster.get('Deployment', 'web').spec.replicas, 4);

        const run = ends('success', await sim.deploy(app(2), { ...options, ...plan }));
        assert.equal(resultFor(run, 'ConfigMap/old').action, 'pruned');
        assert.ok(run.events.some(({ type }) => type === 'canary'));
        assert.match(`${await refused(sim, app(2), { ...options, ...plan })}`, /containers\[0\]\.image/);
      });
    });
  }

  it('lets an autoscaler, and nobody else, change a declared replica count', () =>
    afterFirst([...shop(1, { replicas: 2 }), autoscaler('web')], {}, async (sim) => {
      const next = [...shop(2, { replicas: 2 }), autoscaler('web')];
      const plan = await save(sim, next);
      sim.cluster.scale('Deployment', 'web', 3, 'kubectl');
      assert.deepEqual(await refused(sim, next, plan), [
        'Deployment/web: the live object has changed since the plan was made, at spec.replicas.',
      ]);
      sim.cluster.demand('web', 4);
      await sim.sleep(30_000);
      ends('success', await sim.deploy(next, plan));
    }));

  it('names each other prune', () =>
    afterFirst([...shop(1), configMap('gone'), configMap('again'), configMap('kept')], {}, async (sim) => {
      const plan = await save(sim, [...shop(1), configMap('kept')]);
      const { metadata, ...again } = sim.cluster.get('ConfigMap', 'again');
      for (const name of ['gone', 'again']) sim.cluster.delete('ConfigMap', name, 'someone');
      sim.cluster.create({ ...again, metadata: { name: 'again', annotations: metadata.annotations } }, 'someone');
      assert.deepEqual(await refused(sim, shop(1), plan), [
        'ConfigMap/kept: it is in the plan, and not in the input.',
        'ConfigMap/again: this deploy would prune it, but it is another object than the one of that name in the plan.',
        'ConfigMap/kept: this deploy would prune it, but the plan does not.',
        'ConfigMap/gone: the plan prunes it, but this deploy would not.',
      ]);
    }));

  it('outlasts the expiry of earlier tasks, and a pod that starts to use what it would prune', () => {
    const tasks = ['migrate', 'seed-'].map((name) => migration(name, { kind: 'Job' }));
    return afterFirst([...shop(1), ...tasks, configMap('old')], {}, async (sim) => {
      const plan = await save(sim, [...shop(2), ...tasks]);
      for (const { metadata } of sim.cluster.list('Job')) sim.cluster.delete('Job', metadata.name, 'ttl');
      sim.cluster.create(migration('report', { runMs: 600_000, configMaps: ['old'] }), 'cron');
      await sim.sleep(5000);
      const run = ends('success', await sim.deploy([...shop(2), ...tasks], plan));
      assert.deepEqual(
        ['Job/migrate', 'ConfigMap/old'].map((ref) => resultFor(run, ref).action),
        ['created', 'prune-skipped'],
      );
    });
  });

  it('names the flags that differ, and not what follows from them', () =>
    afterFirst([...shop(1), configMap('old')], {}, async (sim) => {
      const plan = await save(sim, shop(2), { canary: '10%' });
      assert.deepEqual(await refused(sim, shop(2), { ...plan, prune: false, timeoutMs: 5000 }), [
        'The plan was made with --canary 10% --canary-for 1m, and this deploy lacks that.',
        'The plan was made without --no-prune, and this deploy has --no-prune.',
      ]);
    }));

  it('is refused if a Deployment would go without its canary', () =>
    afterFirst(shop(1), {}, async (sim) => {
      const plan = await save(sim, shop(2), { canary: '1' });
      edit(sim, 'Deployment', 'web', ({ spec }) => Object.assign(spec, { paused: true }));
      assert.deepEqual(await refused(sim, shop(2), { ...plan, canary: '1' }), [
        'Deployment/web: the plan gives it a canary, but this deploy would not.',
      ]);
    }));

  it('is checked under the lock', () =>
    afterFirst(shop(1), {}, async (sim) => {
      const plan = await save(sim, shop(2));
      const other = sim.start('deploy', [...shop(1), migration('slow', { runMs: 20_000 })], { prune: false });
      await sim.until(() => sim.cluster.get('Pod', 'slow'));
      const refusal = refused(sim, shop(2), plan);
      await sim.sleep(5000);
      edit(sim, 'ConfigMap', 'settings', ({ data }) => Object.assign(data, { VERSION: 'hotfix' }));
      assert.deepEqual(await refusal, [
        'Release 2 has been deployed since the plan was made.',
        'ConfigMap/settings: the live object has changed since the plan was made, at data.VERSION.',
        'Pod/slow: this deploy would prune it, but the plan does not.',
      ]);
      await other.done;
    }));

  it('waits for the task that the diff found unfinished, and prunes it', () =>
    simulate(async (sim) => {
      const release = (n) => [...shop(n), migration('migrate-', { runMs: 20_000 })];
      const killed = sim.start('deploy', release(1), { lock: 'off' });
      await sim.sleep(5000);
      killed.kill();
      const plan = await save(sim, release(2));
      const run = ends('success', await sim.deploy(release(2), plan));
      assert.equal(run.result.resources.filter(({ action }) => action === 'pruned').length, 1);
    }));

  const hook = { 'helm.sh/hook': 'pre-install,pre-upgrade', 'helm.sh/hook-delete-policy': 'hook-succeeded' };
  for (const [what, task, options, difference] of [
    ['has a name', migration('migrate'), { history: 0 }, /Pod\/migrate: it has run since/],
    ['has a generateName', migration('migrate-'), { history: 0, prune: false }, /Pod\/migrate-: it has run since/],
    ['deletes itself', migration('migrate-', { annotations: hook }), {}, /Release 2 has been deployed since/],
  ]) {
    it(`does not run a migration twice that ${what}`, () =>
      afterFirst([...shop(1), task], options, async (sim) => {
        const runs = concurrencyOf(sim, 'migrate');
        const plan = { ...options, ...(await save(sim, [...shop(1), task], options)) };
        ends('success', await sim.deploy([...shop(1), task], plan));
        await sim.sleep(5000);
        assert.match(`${await refused(sim, [...shop(1), task], plan)}`, difference);
        assert.equal(runs.started, 1);
      }));
  }

  it('warns if nothing may show that its migration has run', () =>
    simulate(async (sim) => {
      const plan = await save(sim, [migration('migrate-')], { history: 0 });
      const run = ends('success', await sim.deploy([migration('migrate-')], { ...plan, history: 0 }));
      assert.match(`${warned(run)}`, /a second deploy of this plan would run Pod\/migrate-\* again/);
    }));

  it('is not made stale by another application that shares the history', () =>
    simulate(async (sim) => {
      const objects = [...shop(1), migration()];
      const plan = await save(sim, objects, { prune: false });
      ends('success', await sim.deploy([deployment('blog')], { prune: false }));
      ends('success', await sim.deploy(objects, { ...plan, prune: false }));
    }));

  it('does not hold --rollback-on-failure to the file', () =>
    afterFirst(shop(1), {}, async (sim) => {
      const options = { rollbackOnFailure: true };
      ends('failure', await sim.deploy(shop(2, { image: 'missing:2' })));
      const next = shop(3, { image: 'missing:3' });
      ends('failure', await sim.deploy(next, { ...options, ...(await save(sim, next, options)) }));
      assert.equal(sim.cluster.get('Deployment', 'web').spec.template.spec.containers[0].image, 'shop:1');
    }));

  it('is refused by another cluster and another set, and not by another name of the context', async () => {
    const elsewhere = await simulate((sim) => {
      // Simulated clusters count their UIDs alike.
      sim.cluster.delete('ConfigMap', 'kube-root-ca.crt', 'admin');
      sim.cluster.create(configMap('kube-root-ca.crt'), 'admin');
      return save(sim, shop(1));
    });
    await simulate(async (sim) => {
      assert.match(errorsOf(ends('failure', await sim.deploy(shop(1), elsewhere))), /made for another cluster/);
      const plan = await save(sim, shop(1));
      assert.deepEqual(await refused(sim, shop(1), { ...plan, inventory: 'shop' }), [
        'The plan was made without --inventory, and this deploy has --inventory shop.',
      ]);
      const blind = refusing(({ name }) => name === 'kube-root-ca.crt');
      assert.match(errorsOf(await sim.deploy(shop(1), { ...plan, intercept: blind })), /this account may not get/);
      ends('success', await sim.deploy(shop(1), { ...plan, context: 'mine' }));
    });
  });

  it('needs the DAVIT_PLAN_KEY that it was saved with', () =>
    simulate(async (sim) => {
      const withKey = (key) => ({ env: { DAVIT_PLAN_KEY: key } });
      const plan = await save(sim, shop(1), withKey('one'));
      assert.match(errorsOf(await sim.deploy(shop(1), plan)), /DAVIT_PLAN_KEY, which is not set/);
      assert.match(errorsOf(await sim.deploy(shop(1), { ...plan, ...withKey('two') })), /has another value/);
      ends('success', await sim.deploy(shop(1), { ...plan, ...withKey('one') }));
    }));

  it('creates the namespace of a chart only if the whole plan holds', () =>
    simulate(async (sim) => {
      sim.cluster.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'kube-system' } }, 'admin');
      const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'default' } };
      const options = { ...CHART, namespace: 'new', createNamespace: true };
      const plan = { ...options, ...(await save(sim, [account, ...shop(1)], options)) };
      assert.equal((await refused(sim, [account, ...shop(2)], plan)).length, 3);
      ends('success', await sim.deploy([account, ...shop(1)], plan));
    }));

  it('accepts a target that has carried it out, if nothing is left to do there', () =>
    afterFirst([...shop(1), configMap('old')], {}, async (sim) => {
      const release = (n) => [...shop(n), migration('migrate-', { image: `shop:${n}` })];
      const plan = await save(sim, release(2));
      ends('success', await sim.deploy(release(2), plan));
      const resumed = { ...plan, tasks: false, resumes: 1 };
      ends('success', await sim.deploy(release(2), resumed));
      assert.match(`${await refused(sim, [...shop(2), release(3).at(-1)], resumed)}`, /^Pod\/migrate-: its manifest/);
      edit(sim, 'ConfigMap', 'settings', ({ data }) => Object.assign(data, { VERSION: 'hotfix' }));
      assert.match(`${await refused(sim, release(2), resumed)}`, /^ConfigMap\/settings: .* would write it again\.$/);
    }));

  it('goes on in the remaining targets after a failure, and runs each migration once', () =>
    simulateFleet(['eu', 'us'], async (fleet) => {
      const waves = [['eu'], ['us']];
      const release = ({ id }) => [...shop(1), migration(`migrate-${id}`)];
      const [eu, us] = [planFile(), planFile()];
      ends('success', await fleet.start('diff', waves, release, { each: { eu: eu.saving, us: us.saving } }).done);
      const runs = Object.values(fleet.clusters).map((cluster) => concurrencyOf({ cluster }, 'migrate'));
      const deploy = (inUs) =>
        fleet.deploy(waves, release, { each: { eu: eu.deploying(), us: { ...us.deploying(), ...inUs } } });

      assert.deepEqual((await deploy({ cluster: 'eu' })).statuses, { eu: 'not-attempted', us: 'failure' });
      const intercept = refusing(() => runs[0].started > 0);
      assert.deepEqual((await deploy({ intercept })).statuses, { eu: 'success', us: 'failure' });
      const { result } = ends('success', await deploy());
      assert.deepEqual(
        result.targets.map(({ resumed }) => resumed),
        [true, undefined],
      );
      ends('failure', await deploy());
      assert.deepEqual(
        runs.map(({ started }) => started),
        [1, 1],
      );
    }));

  it('is carried out in a target that had the release before it, and is not stale there once that has scaled', () =>
    simulateFleet(['eu', 'us'], async (fleet) => {
      const [waves, { eu: cluster }] = [[['eu'], ['us']], fleet.clusters];
      const release = [...shop(1, { replicas: 2 }), autoscaler('web'), migration()];
      ends('success', await fleet.deploy([['eu']], release));
      const [eu, us] = [planFile(), planFile()];
      ends('success', await fleet.start('diff', waves, release, { each: { eu: eu.saving, us: us.saving } }).done);
      const runs = concurrencyOf({ cluster }, 'migrate');
      const deploy = (inUs) =>
        fleet.deploy(waves, release, { each: { eu: eu.deploying(), us: { ...us.deploying(), ...inUs } } });
      ends('failure', await deploy({ intercept: refusing(() => runs.started > 0) }));

      cluster.demand('web', 4);
      await fleet.until(() => cluster.get('Deployment', 'web').spec.replicas === 4);
      ends('success', await deploy());
      assert.equal(runs.started, 1);
    }));

  describe('of the view role', () => {
    const options = { restartOnConfigChange: true, canary: '1', canaryForMs: 5000 };
    const rotated = (password) => shop(1).with(1, secret('database', { PASSWORD: password }));

    it('holds the input of a Secret that it could not compare', () =>
      afterFirst(shop(1), options, async (sim) => {
        const plan = { ...options, ...(await save(sim, rotated('reviewed'), { ...options, ...VIEWER })) };
        assert.deepEqual(await refused(sim, rotated('swapped'), plan), [
          'Secret/database: its manifest is not the reviewed one, at data.',
        ]);
        ends('success', await sim.deploy(rotated('reviewed'), plan));
      }));

    it('has the install hooks of a first deploy', () =>
      simulate(async (sim) => {
        const objects = [...shop(1), migration('seed', { annotations: { 'helm.sh/hook': 'post-install' } })];
        const run = ends('success', await sim.deploy(objects, await save(sim, objects, VIEWER)));
        assert.equal(resultFor(run, 'Pod/seed').action, 'created');
      }));

    it('refuses a prune that the diff could not see', () =>
      afterFirst([...shop(1), secret('old')], {}, async (sim) => {
        const differences = await refused(sim, shop(2), await save(sim, shop(2), VIEWER));
        assert.match(`${differences}`, /^Secret\/old: this deploy would prune it, but the diff could not list/);
      }));

    it('allows a prune that the diff could only name, and says so', () =>
      afterFirst([...shop(1), secret('old')], { inventory: 'shop' }, async (sim) => {
        const plan = await save(sim, shop(2), { ...VIEWER, inventory: 'shop' });
        const run = ends('success', await sim.deploy(shop(2), { ...plan, inventory: 'shop' }));
        assert.equal(resultFor(run, 'Secret/old').action, 'pruned');
        assert.match(`${warned(run)}`, /This deploy prunes Secret\/old/);
      }));
  });
});
