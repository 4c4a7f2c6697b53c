import assert from 'node:assert/strict';
import { asHook, configMap, deployment, migration, simulate } from '../sim/harness.js';
import { concurrencyOf, ends, resultFor, verdictOf, warningsOf } from './support.js';

const job = (options = {}, name = 'migrate') => migration(name, { kind: 'Job', log: ['one', 'two'], ...options });
const web = (image = 'shop:1') => deployment('web', { image, probe: true });
const podOf = (sim) => sim.cluster.list('Pod').findLast(({ metadata }) => metadata.name.startsWith('migrate'));
const edit = (sim, spec) => sim.cluster.update('Job', 'migrate', (it) => void Object.assign(it.spec, spec), 'person');
const verdictsOn = ({ events }, name) =>
  events.filter(({ type, resource }) => type === 'verdict' && resource.name === name).map(({ verdict }) => verdict);

/** When each of these things first happened in the cluster. */
function timeline(sim) {
  const at = {};
  sim.cluster.onChange(({ type, object: { kind, metadata, status } }) => {
    const note = (what) => {
      at[what] ??= sim.now();
    };
    note(`${type} ${kind}/${metadata.name}`);
    if (!metadata.name.startsWith('migrate')) return;
    if (status?.containerStatuses?.[0].state.terminated) note('exit');
    if (status?.phase === 'Succeeded') note('phase');
    if (status?.conditions?.some(({ type }) => type === 'Complete')) note('complete');
  });
  return at;
}

/** Starts a deploy, and returns once it has written the Deployment. */
async function goneAhead(sim, objects, options = {}) {
  const generation = () => sim.cluster.get('Deployment', 'web')?.metadata.generation;
  const before = generation();
  const run = sim.start('deploy', objects, options);
  await sim.until(() => generation() !== before);
  assert.notEqual(podOf(sim).status.phase, 'Succeeded');
  return run;
}

describe('going on once the success of a task is certain', () => {
  for (const [kind, record] of [
    ['Job', 'complete'],
    ['Pod', 'phase'],
  ]) {
    it(`writes within 100 ms of the exit of a ${kind}, after its log and its one verdict`, () =>
      simulate(async (sim) => {
        const at = timeline(sim);
        const run = ends('success', await sim.deploy([job({ kind }), web()], { verifyResult: false }));
        assert.ok(at['added Deployment/web'] - at.exit < 100, JSON.stringify(at));
        assert.ok(at[record] > at.exit + 900 && at['deleted Lease/davit-namespace'] >= at[record]);
        const told = run.events.flatMap(({ type, text, verdict, action }) =>
          ['log', 'verdict', 'action'].includes(type) ? (text ?? verdict ?? action) : [],
        );
        assert.deepEqual(told, ['created', 'one', 'two', 'ready', 'created']);
      }));
  }

  const uncertain = {
    'has a deadline that is near': [job({ spec: { activeDeadlineSeconds: 20 } })],
    'needs two completions': [job({ spec: { completions: 2 } })],
    'ends near its time limit': [job({ runMs: 24_000 }), { timeoutMs: 30_000 }],
    'may hold its room for longer than the failure grace': [job(), { failureGraceMs: 1000 }],
  };
  for (const [name, [task, options]] of Object.entries(uncertain)) {
    it(`waits for a Job that ${name}`, () =>
      simulate(async (sim) => {
        const at = timeline(sim);
        ends('success', await sim.deploy([task, web()], options));
        assert.ok(at['added Deployment/web'] >= at.complete);
      }));
  }

  it("waits for the Job if a workload of another priority could preempt the Job's pod", () =>
    simulate(async (sim) => {
      const urgent = web();
      urgent.spec.template.spec.priorityClassName = 'system-cluster-critical';
      const at = timeline(sim);
      ends('success', await sim.deploy([job(), urgent]));
      assert.ok(at['added Deployment/web'] >= at.complete);
    }));

  it('does not trust a watch of the Job that lags', () =>
    simulate(async (sim) => {
      const interceptWatch = (kind, deliver) => void (kind === 'Job' ? setTimeout(deliver, 6000).unref() : deliver());
      const run = sim.start('deploy', [job({ runMs: 3000 }), web()], { interceptWatch });
      await sim.until(() => podOf(sim)?.status.phase === 'Running');
      edit(sim, { activeDeadlineSeconds: 25 });
      const at = timeline(sim);
      ends('success', await run.done);
      assert.ok(at['added Deployment/web'] >= at.complete);
    }));

  it('starts the next task, prunes and deletes a hook only once the Job is complete', async () => {
    const cases = [
      [
        'added Job/seed',
        [
          job(),
          configMap('late', {}, { annotations: { 'davit/weight': '1' } }),
          job({ annotations: { 'davit/weight': '2' } }, 'seed'),
        ],
        {},
      ],
      ['deleted ConfigMap/old', [job(), web()], { pruneEarly: true }],
      [
        'deleted Job/migrate',
        [asHook(job({ phase: null }), 'pre-install,pre-upgrade', { policy: 'hook-succeeded' }), web()],
        { chart: './chart', release: 'shop', verifyResult: false },
      ],
    ];
    for (const [step, objects, options] of cases) {
      await simulate(async (sim) => {
        ends('success', await sim.deploy([configMap('old')], options));
        const at = timeline(sim);
        ends('success', await sim.deploy(objects, options));
        assert.ok((at['added ConfigMap/late'] ?? at['added Deployment/web']) < at.phase, JSON.stringify(at));
        assert.ok(at[step] >= at.complete, step);
      });
    }
  });

  it('confirms a Job that deletes itself at once', () =>
    simulate(async (sim) => {
      const slow = deployment('web', { readyAfterMs: 20_000 });
      const run = await goneAhead(sim, [job({ spec: { ttlSecondsAfterFinished: 0 } }), slow]);
      assert.deepEqual(verdictsOn(ends('success', await run.done), 'migrate'), ['ready']);
      assert.equal(sim.cluster.get('Job', 'migrate'), undefined);
    }));

  const interferences = [
    ['its pod is evicted', 'failure', 'BackoffLimitExceeded', (sim) => sim.cluster.evict(podOf(sim).metadata.name)],
    ['it is deleted', 'failure', 'Deleted', (sim) => sim.cluster.delete('Job', 'migrate', 'person')],
    ['it is given a deadline', 'failure', 'DeadlineExceeded', (sim) => edit(sim, { activeDeadlineSeconds: 1 })],
    ['it is suspended', 'timeout', 'Suspended', (sim) => edit(sim, { suspend: true })],
  ];
  for (const [name, status, reason, interfere] of interferences) {
    it(`fails, prunes nothing and rolls back if ${name} before it is complete`, () =>
      simulate(async (sim) => {
        await sim.deploy([configMap('old'), web()]);
        const started = await goneAhead(sim, [job(), web('shop:2')], { rollbackOnFailure: true, timeoutMs: 30_000 });
        interfere(sim);
        const run = ends(status, await started.done);
        assert.equal(verdictOf(run, 'Job/migrate')[1], reason);
        assert.match(
          resultFor(run, 'Job/migrate').message,
          /went on when its containers exited with 0, but it did not/,
        );
        assert.ok(sim.cluster.get('ConfigMap', 'old'));
        assert.equal(sim.cluster.get('Deployment', 'web').spec.template.spec.containers[0].image, 'shop:1');
      }));
  }

  it('follows a second attempt to its end, with its log, and warns of it', () =>
    simulate(async (sim) => {
      const started = await goneAhead(sim, [job({ spec: { backoffLimit: 1 } }), web()]);
      sim.cluster.evict(podOf(sim).metadata.name);
      const run = ends('success', await started.done);
      assert.equal(run.events.filter(({ type }) => type === 'log').length, 4);
      assert.match(warningsOf(run)[0].message, /ran it again/);
    }));

  describe('if its pod is evicted while a slower task still runs', () => {
    async function evictedBesideSeed(sim, task) {
      const run = sim.start('deploy', [task, job({ runMs: 30_000 }, 'seed'), web()]);
      await sim.until(() => verdictsOn(run, 'migrate').length > 0);
      assert.notEqual(podOf(sim).status.phase, 'Succeeded');
      sim.cluster.evict(podOf(sim).metadata.name);
      return run.done;
    }

    it('fails in predeploy, and writes no workload', () =>
      simulate(async (sim) => {
        const run = ends('failure', await evictedBesideSeed(sim, job()));
        assert.deepEqual(verdictsOn(run, 'migrate'), ['ready', 'failed']);
        assert.equal(sim.cluster.get('Deployment', 'web'), undefined);
        assert.deepEqual(run.events.findLast(({ type }) => type === 'phase').phase, 'predeploy');
      }));

    it('lets the second attempt end first', () =>
      simulate(async (sim) => {
        const at = timeline(sim);
        ends('success', await evictedBesideSeed(sim, job({ runMs: 20_000, spec: { backoffLimit: 1 } })));
        assert.ok(at['added Deployment/web'] >= at.complete);
      }));
  });

  it('confirms the Job although a later write has failed', () =>
    simulate(async (sim) => {
      const intercept = (call, perform) => {
        if (call.kind !== 'Deployment' || call.verb !== 'create' || call.dryRun) return perform();
        sim.cluster.evict(podOf(sim).metadata.name);
        return Promise.reject(new Error('refused'));
      };
      const run = ends('failure', await sim.deploy([job(), web()], { intercept }));
      assert.deepEqual(verdictsOn(run, 'migrate'), ['ready', 'failed']);
      const lastOf = (wanted) => run.events.findLastIndex(({ type }) => type === wanted);
      assert.ok(lastOf('verdict') < lastOf('phase'));
    }));

  it('stops at once on a signal, and the next deploy waits until the Job is complete', () =>
    simulate(async (sim) => {
      const [at, running] = [timeline(sim), concurrencyOf(sim, 'migrate')];
      const run = await goneAhead(sim, [job(), web()]);
      run.interrupt();
      ends('interrupted', await run.done);
      assert.equal(at.complete, undefined);
      ends('success', await sim.deploy([job(), web()]));
      assert.ok(at['deleted Job/migrate'] >= at.complete);
      assert.deepEqual([running.started, running.most], [2, 1]);
    }));
});
