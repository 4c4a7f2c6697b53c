import assert from 'node:assert/strict';
import { configMap, deployment, isRecord, migration, secret, service, simulate } from '../sim/harness.js';
import { atEveryRequest, stopAt } from './stop-at.js';
import { concurrencyOf, ends } from './support.js';

function release(number, task) {
  return [
    configMap(`settings-${number}`),
    secret('database', { PASSWORD: `password-${number}` }),
    // It outlives the Lease of a deploy that is killed.
    migration(task.name, { kind: task.kind, image: `shop:${number}`, runMs: number === 1 ? 100 : 20_000 }),
    deployment('web', { image: `shop:${number}`, configMaps: [`settings-${number}`] }),
    ...(number === 1 ? [service('web')] : []),
  ];
}

/** Upgrades, with a SIGKILL at one request and then a second deploy. Gives the objects that remain. */
function upgrade({ task, options }, killAt = Number.POSITIVE_INFINITY) {
  return simulate(async (sim) => {
    ends('success', await sim.deploy(release(1, task), options));
    const migrations = concurrencyOf(sim, 'migrate');
    const { result, next } = await stopAt(sim, { point: killAt }, 'deploy', release(2, task), options);
    if (!result) ends('success', await sim.deploy(release(2, task), options));
    assert.equal(migrations.most, 1, `killed at request ${killAt}`);

    await sim.sleep(10_000);
    const objects = ['ConfigMap', 'Secret', 'Service', 'Deployment', 'Job', 'Pod']
      .flatMap(sim.cluster.list)
      .filter((it) => !isRecord(it));
    const describe = ({ kind, metadata: { name, annotations }, data, spec }) =>
      JSON.stringify([kind, name, annotations, data, (spec?.template?.spec ?? spec)?.containers?.[0].image]);
    return { next, objects: objects.map((it) => describe(it).replace(/(migrate|web)(-\w{5,})+/g, '$1')).sort() };
  });
}

describe('a deploy that is killed at any of its requests', () => {
  for (const scenario of [
    { task: { kind: 'Job', name: 'migrate' }, options: {} },
    { task: { kind: 'Pod', name: 'migrate-' }, options: { inventory: 'shop', serverSide: true } },
  ]) {
    it(`is completed by the next one, with a ${scenario.task.kind} and ${JSON.stringify(scenario.options)}`, async () => {
      const undisturbed = await upgrade(scenario);
      assert.doesNotMatch(undisturbed.objects.join(), /settings-1|"Service"|shop:1/);
      await atEveryRequest(async (point) => {
        const run = await upgrade(scenario, point);
        assert.deepEqual(run.objects, undisturbed.objects, `killed at request ${point}`);
        return run;
      });
    });
  }
});
