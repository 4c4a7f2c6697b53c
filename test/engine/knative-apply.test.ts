// What `service apply` writes, given the defaults and refusals of Knative's webhook.
import assert from 'node:assert/strict';
import { knativeService, simulateKnative, unnamed } from '../sim/knative/harness.js';
import { configMap } from '../sim/objects.js';
import { ends, errorsOf, resultFor, writeLog } from './support.js';

const PORT = { ports: [{ containerPort: 8080 }] };
const app = (image = 'app:1', fields = {}) => unnamed({ image }, { ...PORT, ...fields });
const sidecar = (image, fields) => unnamed({ image }, fields);
const containersOf = (sim) => sim.hello().spec.template.spec.containers;
const named = (name, containers = [app()], spec = {}) =>
  knativeService(containers, { template: { metadata: { name } }, ...spec });

/** Applies it, and checks that the same call again writes nothing. */
async function applyTwice(sim, service, flags = {}) {
  ends('success', await sim.apply(service, { flags, wait: false }));
  const { writes, intercept } = writeLog();
  ends('success', await sim.apply(service, { flags, wait: false, intercept }));
  assert.deepEqual(writes, []);
}

describe('service apply, with containers that have no name', () => {
  for (const [change, ...releases] of [
    ['a sidecar', [app(), sidecar('proxy:1')]],
    ['a sidecar before the application', [sidecar('proxy:1'), app()]],
    ['two sidecars of one image', [app(), sidecar('proxy:1', { args: ['a'] }), sidecar('proxy:1', { args: ['b'] })]],
    ['a sidecar that is put first later', [unnamed({ image: 'app:1' })], [sidecar('proxy:1'), app('app:2')]],
    ['new images for all', [app(), sidecar('proxy:1')], [app('app:2'), sidecar('proxy:2')]],
    ['a sidecar that is dropped', [app(), sidecar('proxy:1'), sidecar('log:1')], [app(), sidecar('log:1')], [app()]],
    ['a sidecar that gets a name', [app(), sidecar('proxy:1')], [app(), sidecar('proxy:1', { name: 'proxy' })]],
    ['a sidecar that loses its name', [app(), sidecar('proxy:1', { name: 'proxy' })], [app(), sidecar('proxy:2')]],
    [
      'a port that moves to another container',
      [app('app:1', { name: 'app' }), sidecar('proxy:1', { name: 'proxy' })],
      [sidecar('app:1', { name: 'app' }), app('proxy:1', { name: 'proxy' })],
    ],
  ]) {
    it(`stores the declared containers and no others, for ${change}`, () =>
      simulateKnative(async (sim) => {
        const images = (containers) => containers.map(({ image }) => image);
        for (const containers of releases) {
          await applyTwice(sim, knativeService(containers));
          assert.deepEqual(images(containersOf(sim)), images(containers));
        }
      }));
  }

  it("does not take someone else's unnamed sidecar for a new one of its own", () =>
    simulateKnative(async (sim) => {
      await applyTwice(sim, knativeService([app()]));
      sim.edit(
        ({ spec }) =>
          void spec.template.spec.containers.push({ name: 'user-container-1', image: 'theirs:1', resources: {} }),
      );
      await applyTwice(sim, knativeService([app(), sidecar('mine:1')]));
      assert.deepEqual(
        containersOf(sim).map(({ image }) => image),
        ['app:1', 'theirs:1', 'mine:1'],
      );
    }));

  it("keeps someone else's sidecar, and their variable in its own", () =>
    simulateKnative(async (sim) => {
      await applyTwice(sim, knativeService([app(), sidecar('proxy:1')]));
      sim.edit(({ spec: { template } }) => {
        template.spec.containers[1].env.push({ name: 'THEIRS', value: '1' });
        template.spec.containers.unshift({ name: 'agent', image: 'agent:1', resources: {} });
      });
      await applyTwice(sim, knativeService([app('app:2'), sidecar('proxy:2')]));
      assert.deepEqual(
        containersOf(sim).map(({ image, env }) => `${image} ${env?.at(-1).name}`),
        ['agent:1 undefined', 'app:2 SIM', 'proxy:2 THEIRS'],
      );
    }));
});

describe('service apply, with probes', () => {
  const DEFAULT = { successThreshold: 1, tcpSocket: { port: 0 } };
  const http = { httpGet: { path: '/healthz', port: 0 } };
  const exec = { exec: { command: ['true'] } };
  const probed = (readinessProbe) => knativeService([app('app:1', { readinessProbe })]);

  it('adds one, changes its period and its handler, and drops it', () =>
    simulateKnative(async (sim) => {
      const timed = { successThreshold: 1, periodSeconds: 5, failureThreshold: 3, timeoutSeconds: 1 };
      for (const [declared, stored] of [
        [undefined, DEFAULT],
        [
          { ...http, periodSeconds: 5 },
          { ...http, ...timed },
        ],
        [http, { ...http, successThreshold: 1 }],
        [
          { ...exec, periodSeconds: 5 },
          { ...exec, ...timed },
        ],
        [undefined, DEFAULT],
      ]) {
        await applyTwice(sim, probed(declared));
        assert.deepEqual(containersOf(sim)[0].readinessProbe, stored);
      }
    }));

  it("keeps someone else's tuning of an unchanged probe, but not their handler", () =>
    simulateKnative(async (sim) => {
      const setProbe = (readinessProbe) =>
        sim.edit(({ spec }) => Object.assign(spec.template.spec.containers[0], { readinessProbe }));
      await applyTwice(sim, probed(http));
      setProbe({ ...http, successThreshold: 2 });
      await applyTwice(sim, probed(http));
      assert.equal(containersOf(sim)[0].readinessProbe.successThreshold, 2);
      setProbe(exec);
      await applyTwice(sim, probed(http));
      assert.deepEqual(containersOf(sim)[0].readinessProbe, { ...http, successThreshold: 1 });
    }));
});

describe('service apply, with mounts', () => {
  const mount = (mountPath, name) => ({ mounts: [{ mountPath, volume: { configMap: { name } } }] });
  const sources = (sim) => sim.hello().spec.template.spec.volumes?.map(({ configMap }) => configMap.name);

  it("adds and drops its own beside someone else's, and replaces theirs on the same path", () =>
    simulateKnative(async (sim) => {
      const service = knativeService([app()]);
      await applyTwice(sim, service, mount('/a', 'ours'));
      sim.edit(({ spec: { template } }) => {
        template.spec.volumes.push({ name: 'theirs', configMap: { name: 'theirs' } });
        template.spec.containers[0].volumeMounts.push({ name: 'theirs', mountPath: '/b', readOnly: true });
      });
      await applyTwice(sim, service);
      assert.deepEqual(sources(sim), ['theirs']);
      await applyTwice(sim, service, mount('/b', 'ours'));
      assert.deepEqual(sources(sim), ['ours']);
      await applyTwice(sim, service);
      assert.equal(sources(sim), undefined);
    }));
});

describe('service apply, with a named Revision', () => {
  const mounting = [app('app:1', { volumeMounts: [{ name: 'settings', mountPath: '/etc/app' }] })];
  const podSpec = { volumes: [{ name: 'settings', configMap: { name: 'settings' } }] };
  const forgetLastApplied = (sim) => sim.edit(({ metadata }) => delete metadata.annotations);

  it('repeats it, and changes only the traffic', () =>
    simulateKnative(async (sim) => {
      await applyTwice(sim, named('hello-a', mounting, { podSpec }));
      const { template } = sim.hello().spec;
      const traffic = [{ revisionName: 'hello-a', percent: 100, latestRevision: false }];
      await applyTwice(sim, named('hello-a', mounting, { podSpec, traffic }));
      assert.deepEqual(sim.hello().spec, { template, traffic });
    }));

  it('recognizes the same template if another tool wrote it', () =>
    simulateKnative(async (sim) => {
      const service = named('hello-a', mounting, { podSpec });
      await applyTwice(sim, service);
      const { spec } = forgetLastApplied(sim);
      await applyTwice(sim, service);
      assert.deepEqual(sim.hello().spec, spec);
    }));

  it('says that another template needs another name, and takes one', () =>
    simulateKnative(async (sim) => {
      const service = knativeService([app()]);
      await applyTwice(sim, service, { revisionName: 'a' });
      const run = ends('failure', await sim.apply(service, { flags: { image: 'app:2', revisionName: 'a' } }));
      assert.match(errorsOf(run), /Revision hello-a has another template.*--revision-name/);
      ends('success', await sim.apply(service, { flags: { image: 'app:2', revisionName: 'v{{.Generation}}' } }));
      assert.equal(sim.hello().status.latestReadyRevisionName, 'hello-v2');
    }));

  it('drops a name that someone else gave, once the template changes', () =>
    simulateKnative(async (sim) => {
      await applyTwice(sim, named('hello-a'));
      forgetLastApplied(sim);
      await applyTwice(sim, knativeService([app()]));
      assert.equal(sim.hello().spec.template.metadata.name, 'hello-a');
      await applyTwice(sim, knativeService([app('app:2')]));
      assert.equal(sim.hello().spec.template.metadata.name, undefined);
    }));
});

describe('deploy, with a named Revision', () => {
  for (const serverSide of [false, true]) {
    it(`repeats it, changes only the traffic, and explains a changed template, with serverSide ${serverSide}`, () =>
      simulateKnative(async (sim) => {
        ends('success', await sim.deploy([named('hello-a')], { serverSide }));
        const split = (percent, image = 'app:2') =>
          named('hello-b', [app(image)], {
            traffic: [{ revisionName: 'hello-a', percent: 100 - percent }, { percent }],
          });
        for (const percent of [10, 10, 50]) {
          ends('success', await sim.deploy([split(percent)], { serverSide }));
          assert.equal(sim.hello().status.traffic[1].percent, percent);
        }
        assert.match(
          errorsOf(await sim.deploy([split(50, 'app:3')], { serverSide })),
          /another name, or leave the name out\.$/,
        );
      }));
  }
});

describe('a Service that service apply made', () => {
  const actionOnDrop = async (sim) => resultFor(await sim.deploy([configMap()]), 'Service/hello').action;

  it('is pruned only once a deploy has taken it over', () =>
    simulateKnative(async (sim) => {
      await applyTwice(sim, knativeService([app()]));
      assert.equal(await actionOnDrop(sim), 'prune-skipped');
      ends('success', await sim.deploy([knativeService([app()])]));
      assert.equal(await actionOnDrop(sim), 'pruned');
    }));

  it('is safe again once service apply has taken it back', () =>
    simulateKnative(async (sim) => {
      await applyTwice(sim, knativeService([app()]));
      ends('success', await sim.deploy([knativeService([app()])]));
      await applyTwice(sim, knativeService([app()]));
      assert.equal(await actionOnDrop(sim), 'prune-skipped');
    }));
});
