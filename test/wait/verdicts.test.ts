import assert from 'node:assert/strict';
import { ApiError } from '../../src/kube/errors.js';
import { createWaiter } from '../../src/wait/create-waiter.js';
import { notServed } from '../sim/cluster/api/refusals.js';
import { configMap, cronJob, deployment, migration, podTemplate, service, simulate } from '../sim/harness.js';

const entryFor = ({ result }, kind) => result.resources.find((resource) => resource.kind === kind);
const verdictOf = (outcome, kind) => [entryFor(outcome, kind).verdict, entryFor(outcome, kind).reason];

describe('a verdict after a long migration', () => {
  const widget = { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'queue' }, spec: { size: 1 } };
  const report = (sim, type) => {
    const status = { observedGeneration: 1, conditions: [{ type, status: 'True' }] };
    sim.cluster.update('Widget', 'queue', (live) => ({ ...live, status }), 'operator', { subresource: 'status' });
  };

  /** Deploys the objects again, unchanged, and interferes while a migration runs. */
  async function redeploy(sim, objects, interfere) {
    const run = sim.start('deploy', [...objects, migration('migrate', { runMs: 60_000 })]);
    await sim.until(() => sim.cluster.get('Pod', 'migrate')?.status.phase === 'Running');
    interfere();
    return run.done;
  }

  it('does not pass an unchanged CronJob that was deleted meanwhile', () =>
    simulate(async (sim) => {
      await sim.deploy([cronJob()]);
      const { result } = await redeploy(sim, [cronJob()], () => sim.cluster.delete('CronJob', 'report', 'person'));
      // The deploy may put it back, or fail.
      assert.equal(result.status, sim.cluster.get('CronJob', 'report') ? 'success' : 'failure');
    }));

  it('fails an unchanged custom resource that stalled meanwhile', () =>
    simulate(async (sim) => {
      await sim.deploy([widget]);
      report(sim, 'Ready');
      const outcome = await redeploy(sim, [widget], () => report(sim, 'Stalled'));
      assert.deepEqual(verdictOf(outcome, 'Widget'), ['failed', 'Stalled']);
    }));
});

describe('an on-change task whose main container exits 0 on eviction', () => {
  it('fails, and runs again in the next deploy', () =>
    simulate(async (sim) => {
      const objects = [migration('migrate', { onChange: true, sidecar: true, runMs: 60_000 })];
      const first = sim.start('deploy', objects);
      await sim.until(() => sim.cluster.get('Pod', 'migrate')?.status.phase === 'Running');
      // Killed, so that it records no outcome of its own.
      first.kill();
      await sim.until(() => sim.cluster.get('Pod', 'migrate').status.containerStatuses[0].state.terminated);
      // A kubelet under memory pressure leaves the pod in place, which the Eviction API does not.
      const evict = ({ status }) => void Object.assign(status, { phase: 'Failed', reason: 'Evicted' });
      const evicted = sim.cluster.update('Pod', 'migrate', evict, 'kubelet', { subresource: 'status' });
      assert.deepEqual(verdictOf(await sim.watch(objects), 'Pod'), ['failed', 'Evicted']);

      assert.equal((await sim.deploy(objects)).result.status, 'success');
      assert.notEqual(sim.cluster.get('Pod', 'migrate').metadata.uid, evicted.metadata.uid);
    }));
});

describe('an account that may get pods but not list them', () => {
  it("still sees the log of davit run's pod", () =>
    simulate(async (sim) => {
      sim.cluster.create(podTemplate('console', { log: ['hello'], runMs: 3000 }), 'person');
      const isList = ({ verb, kind }) => kind === 'Pod' && ['list', 'watch'].includes(verb);
      const intercept = (call, perform) =>
        isList(call) ? Promise.reject(new ApiError(403, 'Forbidden', 'no')) : perform();
      const { events } = await sim.run({ template: 'console', intercept });
      assert.equal(events.find(({ type }) => type === 'log')?.text, 'hello');
    }));
});

describe('a waiter', () => {
  /** Runs a test with a waiter of its own. With `silent`, its watches deliver nothing after their first list. */
  const withWaiter = ({ silent = false, intercept = (_, perform) => perform(), ...options }, body) =>
    simulate(async (sim) => {
      const calls = [];
      const events = [];
      const cluster = sim.cluster.connect({
        name: 'waiter',
        intercept: (call, perform) => calls.push(`${call.verb} ${call.kind}`) && intercept(call, perform),
      });
      const { types } = await cluster.discover();
      calls.length = 0;
      const watch = (type, namespace, handlers, rest) =>
        cluster.watch(type, namespace, silent ? { ...handlers, onChange() {} } : handlers, rest);
      const waiter = createWaiter(
        { ...cluster, watch },
        {
          emit: (event) => events.push(event),
          signal: new AbortController().signal,
          failureGraceMs: 30_000,
          settleMs: 3000,
          failureLogLines: 25,
          failureEvents: true,
          readSecretsOf: async () => {},
          ...options,
        },
      );
      const write = (manifest) => ({
        type: types.find(({ kind }) => kind === manifest.kind),
        object: sim.cluster.create(manifest, 'person'),
        observedAt: performance.now(),
        directives: {},
        written: true,
        task: false,
      });
      const judge = async (...targets) =>
        (await waiter.waitForHealth('rollout', targets)).map(({ verdict, reason }) => reason ?? verdict);
      await body({ sim, waiter, write, judge, calls, events }).finally(waiter.close);
    });

  it('reads many stale objects of a kind with one list, and a single one with a get', () =>
    withWaiter({}, async ({ sim, write, judge, calls }) => {
      const targets = [cronJob(), ...Array.from({ length: 200 }, (_, index) => configMap(`c${index}`))].map(write);
      await sim.sleep(2000);
      assert.deepEqual(await judge(...targets), Array(201).fill('ready'));
      assert.deepEqual(calls, ['get CronJob', 'list ConfigMap']);

      sim.cluster.delete('ConfigMap', 'c0', 'person');
      assert.deepEqual(await judge(...targets.slice(1, 6)), ['Deleted', 'ready', 'ready', 'ready', 'ready']);
    }));

  it("does not pass a Service on the pods in an earlier wait's silent watch", () =>
    withWaiter({ silent: true }, async ({ sim, write, judge }) => {
      const web = write(deployment());
      await sim.sleep(20_000);
      assert.deepEqual(await judge(web), ['ready']);
      sim.cluster.delete('Deployment', 'web', 'person');
      await sim.sleep(60_000);
      assert.deepEqual(await judge(write(service())), ['NoMatchingPods']);
    }));

  it('does not take an object that its watch has yet to show for deleted', () =>
    withWaiter({ silent: true }, async ({ waiter, write }) => {
      for (const name of ['early', 'late']) {
        const { type, object } = write(configMap(name));
        const live = await waiter.until('apply', type, object, { what: 'a sighting', test: () => true });
        assert.equal(live?.metadata.name, name);
      }
    }));

  it('does not take a silent watch for a container that stays up', () =>
    withWaiter({ silent: true, settleMs: 15_000 }, async ({ sim, write, judge, events }) => {
      const target = { ...write(deployment()), directives: { timeoutMs: 17_000 } };
      await sim.until(() => sim.cluster.get('Deployment', 'web').status.availableReplicas);
      const judging = judge(target);
      await sim.until(() => events.some(({ message }) => /settling/.test(message)));
      await sim.sleep(5000);
      sim.cluster.delete('Pod', sim.cluster.list('Pod')[0].metadata.name, 'person');
      assert.deepEqual(await judging, ['Timeout']);
    }));

  it('does not take a 404 from a list for a deletion', () => {
    let faults = 2;
    const intercept = async ({ verb, kind }, perform) => {
      if (verb === 'watch' && kind === 'Deployment' && faults-- > 0) throw notServed();
      return perform();
    };
    return withWaiter({ intercept }, async ({ write, judge }) => {
      assert.deepEqual(await judge(write(deployment('web', { readyAfterMs: 10_000 }))), ['ready']);
      assert(faults < 0);
    });
  });

  /** Until the cluster has told its time, the node is asked about every container. */
  async function slowWatches(call, perform) {
    if (call.verb === 'watch') await new Promise((resolve) => setTimeout(resolve, 200));
    return perform();
  }

  it('does not wait again for a container that has long been up', () =>
    withWaiter({ intercept: slowWatches }, async ({ sim, write, judge, calls, events }) => {
      const target = write(deployment());
      await sim.sleep(20_000);
      assert.deepEqual(await judge({ ...target, written: false }), ['ready']);
      assert.deepEqual(
        events.map(({ type }) => type),
        ['verdict'],
      );
      assert.deepEqual(calls.toSorted(), [
        'query SelfSubjectReview',
        'watch Deployment',
        'watch Pod',
        'watch ReplicaSet',
      ]);
    }));

  it('rejects on a timeout, and with the reason of an interruption', () => {
    const interruption = new AbortController();
    return withWaiter({ signal: interruption.signal }, async ({ waiter, write }) => {
      const { type, object } = write(configMap('flag'));
      const wait = () => waiter.until('apply', type, object, { what: 'the end' });
      await assert.rejects(wait(), { name: 'TimeoutError', message: /ConfigMap\/flag: timed out after 5m/ });
      const interrupted = wait();
      interruption.abort(new Error('Ctrl-C'));
      await assert.rejects(interrupted, /Ctrl-C/);
    });
  });
});

describe('a deploy that can only time out', () => {
  it('names a Service whose selector matches nothing', () =>
    simulate(async (sim) => {
      const outcome = await sim.deploy([service('typo')]);
      assert.equal(outcome.result.status, 'timeout');
      assert.deepEqual(verdictOf(outcome, 'Service'), ['timed-out', 'NoMatchingPods']);
    }));
});
