import assert from 'node:assert/strict';
import { CHART, configMap, deployment, helmUpgrade, secret, simulate } from '../sim/harness.js';
import { forbidden, warned } from './release-support.js';
import { ends, errorsOf, resultFor } from './support.js';

/** As the `view` role: it writes nothing, not even as a dry run, and reads no Secret. */
function intercept(call, perform) {
  const isWrite = ['create', 'replace', 'patch', 'delete'].includes(call.verb);
  return isWrite || ['Secret', 'Lease'].includes(call.kind) ? Promise.reject(forbidden(call)) : perform();
}
const VIEWER = { intercept, serverValidation: false };
const actionsOf = ({ result }) => result.resources.map(({ action, name }) => `${action} ${name}`).sort();
const diffOf = ({ events }, name) => events.find(({ resource }) => resource?.name === name).diff.match(/^[-+].*/gm);

describe('diff --no-dry-run', () => {
  it('marks what it may not read as not compared, whether or not that exists', () =>
    simulate(async (sim) => {
      ends('success', await sim.deploy([configMap(), configMap('old'), secret('there'), secret('gone')]));
      const run = ends('success', await sim.diff([configMap(), secret('there'), secret('new')], VIEWER));
      assert.deepEqual(actionsOf(run), ['not-compared new', 'not-compared there', 'pruned old', 'unchanged settings']);
      assert.ok(run.result.notCompared.kinds.includes('Secret'));
      assert.deepEqual(warned(run), []);
    }));

  it('fails if it may read nothing, so that a misspelt namespace passes no drift check', () =>
    simulate(async (sim) => {
      const stranger = (call, perform) => (call.kind ? Promise.reject(forbidden(call)) : perform());
      const run = ends('failure', await sim.diff([configMap()], { ...VIEWER, intercept: stranger }));
      assert.match(errorsOf(run), /may read none of the objects in the namespace "shop"/);
    }));

  it("shows what a takeover removes from Helm's objects", () =>
    simulate(async (sim) => {
      helmUpgrade(sim.cluster, [configMap('settings', { kept: '1', gone: '2' })]);
      const options = { ...CHART, takeOverHelm: true, serverValidation: false };
      const run = ends('success', await sim.diff([configMap('settings', { kept: '1' })], options));
      assert.match(diffOf(run, 'settings').join('\n'), /^- +gone:/m);
    }));

  it('names an unreadable object that has left an inventory', () =>
    simulate(async (sim) => {
      const set = { inventory: 'shop' };
      ends('success', await sim.deploy([configMap(), secret('gone')], set));
      const run = ends('success', await sim.diff([configMap()], { ...set, ...VIEWER }));
      assert.deepEqual(
        [resultFor(run, 'Secret/gone').action, resultFor(run, 'Secret/gone').phase],
        ['not-compared', 'prune'],
      );
      assert.deepEqual(run.result.notCompared.kinds, []);
      assert.equal((await sim.diff([configMap()], { ...set, ...VIEWER, prune: false })).result.notCompared, undefined);
    }));

  it('does not take unreadable objects for absent when it weighs a large prune', () =>
    simulate(async (sim) => {
      const names = ['a', 'b', 'c', 'd', 'e'];
      const secrets = names.map((name) => secret(name));
      ends('success', await sim.deploy([...secrets, ...names.map((name) => configMap(name))]));
      ends('success', await sim.diff(secrets, VIEWER));
    }));

  it('finds no change in a workload that restarts for a Secret', () =>
    simulate(async (sim) => {
      const objects = [configMap(), secret(), deployment('web', { secrets: ['database'], configMaps: ['settings'] })];
      ends('success', await sim.deploy(objects, { restartOnConfigChange: true }));
      const run = await sim.diff(objects, { restartOnConfigChange: true, ...VIEWER });
      assert.deepEqual(actionsOf(run), ['not-compared database', 'unchanged settings', 'unchanged web']);
    }));

  for (const serverSide of [false, true]) {
    it(`shows a hand-made edit that a ${serverSide ? 'server' : 'client'}-side apply would undo`, () =>
      simulate(async (sim) => {
        ends('success', await sim.deploy([deployment('web')], { serverSide }));
        sim.cluster.update('Deployment', 'web', ({ spec }) => void Object.assign(spec, { replicas: 5 }));
        const run = await sim.diff([deployment('web', { image: 'shop:2' })], { serverSide, ...VIEWER });
        assert.deepEqual(
          diffOf(run, 'web').map((line) => line.replace(/\s+/, ' ')),
          ['- replicas: 5', '+ replicas: 1', '- image: shop:1', '+ image: shop:2'],
        );
      }));
  }

  it('previews a takeover from Helm without its records, and refuses its objects without the flag', () =>
    simulate(async (sim) => {
      helmUpgrade(sim.cluster, [configMap()]);
      const run = ends('success', await sim.diff([configMap()], { ...CHART, ...VIEWER, takeOverHelm: true }));
      assert.equal(run.result.notCompared.helmRelease, 'shop');
      assert.match(errorsOf(await sim.diff([configMap()], { ...CHART, ...VIEWER })), /Pass --take-over-helm/);
      const checked = await sim.diff([configMap()], { ...CHART, intercept, takeOverHelm: true });
      assert.match(errorsOf(checked), /pass --no-dry-run/);
    }));

  it('still fails on a read that fails for another reason', () =>
    simulate(async (sim) => {
      const broken = (call, perform) =>
        call.kind === 'Secret' ? Promise.reject(Object.assign(forbidden(call), { status: 500 })) : perform();
      ends('failure', await sim.diff([secret()], { ...VIEWER, intercept: broken }));
    }));

  it('is what a forbidden dry run points to', () =>
    simulate(async (sim) => {
      const run = ends('failure', await sim.diff([configMap('a'), configMap('b')], { intercept }));
      assert.equal(errorsOf(run).match(/pass --no-dry-run/g).length, 1);
    }));

  it('changes nothing for a deploy, which refuses what it may not read', () =>
    simulate(async (sim) => {
      const blind = (call, perform) => (call.kind === 'Secret' ? Promise.reject(forbidden(call)) : perform());
      const run = ends('failure', await sim.deploy([configMap(), secret()], { ...VIEWER, intercept: blind }));
      assert.match(errorsOf(run), /lacks permissions/);
      assert.doesNotMatch(errorsOf(run), /--no-dry-run/);
      assert.equal(sim.cluster.get('ConfigMap', 'settings'), undefined);
    }));
});
