// What a deploy reads of others' objects, and that its guards and verdicts are as right among many as among few.
import assert from 'node:assert/strict';
import { ApiError } from '../../src/kube/errors.js';
import { claim, configMap, deployment, hookJob, migration, secret, service, simulate } from '../sim/harness.js';
import { ends, resultFor } from './support.js';

const LARGE = 'x'.repeat(200_000);
const isOthers = ({ metadata }) => metadata.name.startsWith('other-');
const times = (length, make) => Array.from({ length }, (_, i) => make(`other-${i}`));

/** Collects others' objects as the server sends them: `inFull` and `all`, which includes metadata. */
function meter(sim) {
  const served = { inFull: [], all: [] };
  const { connect } = sim.cluster;
  const note = (object) => {
    if (!object || !isOthers(object)) return object;
    served.all.push(object);
    if (Object.keys(object).length > 3) served.inFull.push(object);
    return object;
  };
  const noting = ({ keep = (it) => it, ...options } = {}) => ({ ...options, keep: (it) => keep(note(it)) });
  sim.cluster.connect = (options) => {
    const cluster = connect(options);
    return {
      ...cluster,
      get: (...args) => cluster.get(...args).then(note),
      list: (type, namespace, options) => cluster.list(type, namespace, noting(options)),
      watch: (type, namespace, handlers, options) => cluster.watch(type, namespace, handlers, noting(options)),
    };
  };
  return served;
}

/** Pods that have ended, and are together too large to be listed in full. */
async function addEndedPods(sim, ...further) {
  const pods = times(40, (name) => migration(name, { env: { LARGE }, labels: { 'job-name': name } }));
  for (const pod of [...pods, ...further]) sim.cluster.create(pod, 'others');
  await sim.until(() =>
    sim.cluster
      .list('Pod')
      .filter(isOthers)
      .every((pod) => pod.status?.phase === 'Succeeded'),
  );
}

const application = (image) => [configMap(), secret(), deployment('web', { image, probe: true }), service()];

describe('a deploy in a crowded namespace', () => {
  it("downloads none of others' Secrets, ConfigMaps, ReplicaSets or ended pods", () =>
    simulate(async (sim) => {
      const replicaSet = (name) => ({ ...deployment(name, { replicas: 0 }), kind: 'ReplicaSet' });
      for (const make of [secret, configMap, replicaSet])
        for (const object of times(3, (name) => make(name))) sim.cluster.create(object, 'others');
      await addEndedPods(sim);
      const served = meter(sim);
      ends(
        'success',
        await sim.deploy([...application('shop:1'), migration('one', { kind: 'Job' })], { prune: false }),
      );
      for (const image of ['shop:1', 'shop:2']) ends('success', await sim.deploy(application(image), { prune: false }));
      ends('success', await sim.diff([...application('shop:3'), migration('two', { kind: 'Job' })], { prune: false }));
      assert.deepEqual(
        served.inFull.map(({ kind }) => kind),
        [],
      );
    }));

  it("gives up the list of a set's many Secrets once it is mostly others'", () =>
    simulate(async (sim) => {
      const own = Array.from({ length: 20 }, (_, i) => secret(`own-${i}`));
      ends('success', await sim.deploy(own));
      for (const object of times(100, (name) => secret(name, { LARGE }))) sim.cluster.create(object, 'others');
      const served = meter(sim);
      const run = ends('success', await sim.deploy(own.slice(1)));
      assert.equal(resultFor(run, 'Secret/own-19').action, 'unchanged');
      assert.equal(resultFor(run, 'Secret/own-0').action, 'pruned');
      assert.ok(served.inFull.length < 10, `${served.inFull.length} were downloaded`);
    }));

  it('reads only its own Secret if the account may list Secrets and not get them', () =>
    simulate(async (sim) => {
      ends('success', await sim.deploy([secret()], { history: 0 }));
      sim.cluster.create(secret('other-0'), 'others');
      const served = meter(sim);
      const intercept = (call, perform) =>
        call.verb === 'get' && call.kind === 'Secret'
          ? Promise.reject(new ApiError(403, 'Forbidden', 'no'))
          : perform();
      const run = ends('success', await sim.deploy([secret()], { history: 0, intercept }));
      assert.equal(resultFor(run, 'Secret/database').action, 'unchanged');
      assert.deepEqual(served.inFull, []);
    }));

  it('prunes without reading every ended pod, and keeps what a running one uses', () =>
    simulate(async (sim) => {
      ends('success', await sim.deploy([configMap(), configMap('used'), configMap('unused')]));
      await addEndedPods(sim);
      sim.cluster.create(migration('user', { configMaps: ['used'], runMs: 600_000 }), 'others');
      const served = meter(sim);
      const run = ends('success', await sim.deploy([configMap()], { allowMassPrune: true }));
      assert.equal(resultFor(run, 'ConfigMap/used').reason, 'InUse');
      assert.equal(resultFor(run, 'ConfigMap/unused').action, 'pruned');
      assert.ok(served.inFull.length < 20, `${served.inFull.length} were downloaded`);
    }));

  it('keeps a claim that an ended pod holds', () =>
    simulate(async (sim) => {
      ends('success', await sim.deploy([configMap(), claim()]));
      const holder = migration('other-holder');
      holder.spec.volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
      await addEndedPods(sim, holder);
      const run = ends('success', await sim.deploy([configMap()], { pruneData: true }));
      assert.match(resultFor(run, 'PersistentVolumeClaim/data').message, /other-holder has ended, but holds it/);
    }));

  const names = ['a', 'b', 'c'];

  /** Deploys three ConfigMaps that each own an ended pod. The second pod is marked to be kept. */
  async function addOwners(sim) {
    ends('success', await sim.deploy([configMap(), ...names.map((name) => configMap(name))]));
    const pods = names.map((name) => {
      const annotations = name === 'b' ? { 'davit/prune': 'false' } : {};
      const pod = migration(`other-of-${name}`, { annotations, labels: { owner: name, [name]: 'only' } });
      const { uid } = sim.cluster.get('ConfigMap', name).metadata;
      pod.metadata.ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name, uid }];
      return pod;
    });
    await addEndedPods(sim, ...pods);
  }

  const prunedIn = (run) => names.filter((name) => resultFor(run, `ConfigMap/${name}`).action === 'pruned');

  it('keeps the one of several pruned objects whose ended pod is marked to be kept', () =>
    simulate(async (sim) => {
      await addOwners(sim);
      const served = meter(sim);
      const run = ends('success', await sim.deploy([configMap()], { allowMassPrune: true }));
      assert.deepEqual(prunedIn(run), ['a', 'c']);
      assert.ok(served.inFull.length < 30, `${served.inFull.length} were downloaded`);
    }));

  it('keeps it even if that pod is relabelled just before it is selected', () =>
    simulate(async (sim) => {
      await addOwners(sim);
      let relabellings = 0;
      const relabel = ({ metadata }) => {
        metadata.labels.owner = `new-${++relabellings}`;
      };
      const intercept = ({ kind, labelSelector }, perform) => {
        if (kind === 'Pod' && labelSelector?.includes('owner in'))
          sim.cluster.update('Pod', 'other-of-b', relabel, 'others');
        return perform();
      };
      const run = ends('success', await sim.deploy([configMap()], { allowMassPrune: true, intercept }));
      assert.deepEqual(prunedIn(run), ['a', 'c']);
      assert.ok(relabellings > 0);
    }));

  it('keeps the owner of an ended pod that is marked to be kept', () =>
    simulate(async (sim) => {
      ends('success', await sim.deploy([configMap(), configMap('owner')]));
      const kept = migration('other-kept', { annotations: { 'davit/prune': 'false' } });
      const { uid } = sim.cluster.get('ConfigMap', 'owner').metadata;
      kept.metadata.ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'owner', uid }];
      await addEndedPods(sim, kept);
      assert.equal(resultFor(ends('success', await sim.deploy([configMap()])), 'ConfigMap/owner').reason, 'KeepMarker');
    }));
});

describe('the watches on pods', () => {
  async function watchesFor(objects) {
    let watches = 0;
    const intercept = (call, perform) => {
      if (call.verb === 'watch' && call.kind === 'Pod') watches++;
      return perform();
    };
    await simulate(async (sim) => ends('success', await sim.deploy(objects, { intercept })));
    return watches;
  }

  it('are one for Deployments that select by the same label', async () => {
    assert.equal(await watchesFor(times(60, (name) => deployment(name, { probe: true }))), 1);
  });

  it('are few, however many labels the Deployments select by', async () => {
    const objects = times(30, (name) => {
      const object = deployment(name, { probe: true });
      object.spec.selector.matchLabels = object.spec.template.metadata.labels = { [name]: 'yes' };
      return object;
    });
    assert.equal(await watchesFor(objects), 9);
  });
});

describe('the watches for tasks', () => {
  /** Collects the watches of Jobs and Pods, and the lists in full that are not given up. */
  function readsIn(sim) {
    const reads = [];
    const { connect } = sim.cluster;
    sim.cluster.connect = (options) => {
      const cluster = connect(options);
      const note = (verb, { kind }, { labelSelector, fieldSelector, metadataOnly, signal } = {}) => {
        if (['Job', 'Pod'].includes(kind) && !metadataOnly)
          reads.push({ verb, kind, selector: labelSelector || fieldSelector, signal });
      };
      return {
        ...cluster,
        async list(type, namespace, options) {
          const objects = await cluster.list(type, namespace, options);
          note('list', type, options);
          return objects;
        },
        watch(type, namespace, handlers, options) {
          note('watch', type, options);
          return cluster.watch(type, namespace, handlers, options);
        },
      };
    };
    return reads;
  }
  const openIn = (reads) => reads.filter(({ verb, signal }) => verb === 'watch' && !signal.aborted);

  for (const kind of ['Job', 'Pod']) {
    it(`never cover the namespace, however many ${kind}s run in turn`, () =>
      simulate(async (sim) => {
        await addEndedPods(sim);
        const hooks = Array.from({ length: 30 }, (_, i) => hookJob(`hook-${i}`, 'pre-install,pre-upgrade', { kind }));
        const reads = readsIn(sim);
        // The second deploy also waits for each earlier run to be deleted.
        for (const image of ['shop:1', 'shop:2'])
          ends('success', await sim.deploy([...hooks, ...application(image)], { prune: false }));
        const unselected = reads.filter(({ selector }) => !selector).map(({ verb, kind }) => `${verb} ${kind}`);
        // The snapshot lists the Jobs, for the guards.
        assert.deepEqual(new Set(unselected), new Set(['list Job']));
        assert.ok(unselected.length <= 3, `${unselected.length} lists`);
      }));
  }

  it('outlast an early pass, and end once the Job is complete', () =>
    simulate(async (sim) => {
      const reads = readsIn(sim);
      const run = sim.start('deploy', [migration('one', { kind: 'Job' }), deployment()], { stableForMs: 30_000 });
      const forTask = () => openIn(reads).filter(({ selector }) => !selector.includes('web'));
      await sim.until(() => sim.cluster.get('Deployment', 'web'));
      assert.equal(sim.cluster.get('Job', 'one').status.completionTime, undefined);
      assert.equal(forTask().length, 2);
      await sim.sleep(15_000);
      assert.deepEqual([forTask().length, openIn(reads).length], [0, 1]);
      ends('success', await run.done);
    }));

  it('go on for a task that shares them with one that has ended', () =>
    simulate(async (sim) => {
      const reads = readsIn(sim);
      const slow = migration('slow', { kind: 'Job', runMs: 20_000, exitCode: 3 });
      const run = sim.start('deploy', [migration('quick', { kind: 'Job' }), slow]);
      await sim.sleep(15_000);
      assert.deepEqual(
        openIn(reads)
          .map(({ kind }) => kind)
          .sort(),
        ['Job', 'Pod'],
      );
      assert.equal(resultFor(ends('failure', await run.done), 'Job/slow').exitCode, 3);
    }));
});
