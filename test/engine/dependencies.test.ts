import assert from 'node:assert/strict';
import { configMap, deployment, simulate } from '../sim/harness.js';
import { annotated, crd, dependingOn } from '../support/objects.js';
import { ends, errorsOf, resultFor, writeLog } from './support.js';

describe('an object that depends on a Deployment', () => {
  const set = (db) => [dependingOn(deployment('web'), [db]), db];

  it('is written once that is ready', () =>
    simulate(async (sim) => {
      const run = sim.start('deploy', set(deployment('db', { readyAfterMs: 20_000 })));
      await sim.until(() => sim.cluster.get('Deployment', 'web'));
      assert.equal(sim.cluster.get('Deployment', 'db').status.readyReplicas, 1);
      ends('success', await run.done);
    }));

  it('is not written if that fails', () =>
    simulate(async (sim) => {
      const run = ends('failure', await sim.deploy(set(deployment('db', { image: 'missing:1' }))));
      assert.equal(resultFor(run, 'Deployment/web').action, 'not-attempted');
      assert.equal(sim.cluster.get('Deployment', 'web'), undefined);
    }));
});

describe('a kind that a controller of the set defines', () => {
  const gadget = (metadata) => ({
    apiVersion: 'late.example.com/v1',
    kind: 'Gadget',
    metadata: { name: 'g', ...metadata },
  });
  const late = gadget(annotated({ phase: 'postdeploy' }));
  const operator = deployment('operator');
  async function deployDefining(sim, manifests, options, scope) {
    const run = sim.start('deploy', manifests, options);
    await sim.until(() => sim.cluster.get('Deployment', 'operator')?.status?.readyReplicas || run.ended);
    await sim.sleep(20_000);
    sim.cluster.create(crd('late.example.com', 'Gadget', { scope }), 'operator');
    return run.done;
  }

  for (const [how, object] of [
    ['in postdeploy', late],
    ['with depends-on', dependingOn(gadget(), [operator])],
  ]) {
    for (const serverSide of [false, true]) {
      it(`is awaited ${how}, with serverSide ${serverSide}`, () =>
        simulate(async (sim) => {
          const run = ends('success', await deployDefining(sim, [operator, object], { serverSide }));
          assert.equal(resultFor(run, 'Gadget/g').action, serverSide ? 'serverside-applied' : 'created');
          assert.equal(resultFor(await sim.deploy([operator, object], { serverSide }), 'Gadget/g').action, 'unchanged');
        }));
    }
  }

  it('may turn out to be cluster-scoped, and is then recorded and pruned as that', () =>
    simulate(async (sim) => {
      const options = { inventory: 'shop' };
      const run = ends('success', await deployDefining(sim, [operator, late], options, 'Cluster'));
      assert.deepEqual(
        run.result.resources
          .filter(({ kind }) => kind === 'Gadget')
          .map(({ namespace, action }) => [namespace, action]),
        [['', 'created']],
      );
      assert.equal(resultFor(await sim.deploy([operator], options), 'Gadget/g').action, 'pruned');
    }));

  it('times out, naming the kind, if it never appears', () =>
    simulate(async (sim) => assert.match(errorsOf(ends('timeout', await sim.deploy([operator, late]))), /Gadget/)));

  for (const [situation, manifests, advice] of [
    ['it is not written late', [operator, gadget()], true],
    ['nothing of the set could define it', [configMap(), late], false],
  ]) {
    it(`is refused before any write if ${situation}`, () =>
      simulate(async (sim) => {
        const { writes, intercept } = writeLog();
        const run = ends('failure', await sim.deploy(manifests, { intercept }));
        assert.equal(errorsOf(run).includes('davit/phase: postdeploy'), advice);
        assert.deepEqual(writes, []);
      }));
  }
});
