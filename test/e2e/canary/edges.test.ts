import assert from 'node:assert/strict';
import { exits } from '../../support/davit.js';
import { GATE, openGate } from '../../support/gates.js';
import { autoscaler, configMap, deployment, service } from '../../support/objects.js';
import { actionsOf, logOf, positionOf } from '../../support/outcomes.js';
import { until } from '../../support/until.js';
import { errorsOf } from '../releases/support.js';
import { check, running, shop, stepsOf, web } from './support.js';

const QUICK = ['--canary=50%', '--canary-for=0'];

describe('a canary', () => {
  it('tries several Deployments at once, and holds a StatefulSet, server-side and with an inventory', async () => {
    const long = 'w'.repeat(63);
    const release = (number) => {
      const { spec, ...rest } = deployment('db', { release: number });
      return [
        configMap('settings', { MODE: `mode-${number}` }),
        web(number, { name: long }),
        service(long, { type: 'NodePort' }),
        web(number, { name: 'worker', spec: { replicas: undefined } }),
        autoscaler('worker'),
        { ...rest, kind: 'StatefulSet', spec: { ...spec, serviceName: 'db' } },
        check('until timeout 5 wget -qO- "http://$DAVIT_CANARY_SERVICES/" 2>/dev/null; do sleep 0.2; done'),
      ];
    };
    const flags = ['--server-side', '--inventory=shop'];
    const box = await running(release(1), ...flags);
    await box.kubectl('scale', 'deployment/worker', '--replicas=2');
    await until(async () => (await box.get('deployment/worker')).status.readyReplicas === 2);
    const inventory = (await box.get('configmap/shop')).data;

    const planned = exits(0, await box.start('diff', release(2), [...flags, ...QUICK]).done);
    const run = exits(0, await box.deploy(release(2), ...flags, ...QUICK));
    assert.deepEqual(stepsOf(run), [`1: ${long} 1/2 50%`, '1: worker 2/4 50%']);
    assert.deepEqual(stepsOf(planned, 'planned'), stepsOf(run));
    const outline = (it) => Object.keys(actionsOf(it)).map((name) => name.replace(/(-canary-(1-)?)\w{5}$/, '$1'));
    assert.deepEqual(outline(planned).sort(), outline(run).sort());
    assert.match(logOf(run).join(), /^2 mode-2 w+/);

    const twins = run.result.resources.filter(({ temporary }) => temporary);
    assert.deepEqual(twins.map(({ kind }) => kind).sort(), ['ConfigMap', 'Deployment', 'Deployment', 'Job', 'Service']);
    const passed = run.events.findIndex(({ type, state }) => type === 'canary' && state === 'passed');
    for (const ref of ['StatefulSet/db', 'ConfigMap/settings']) assert(positionOf(run, 'action', ref) > passed, ref);
    assert.equal((await box.get('deployment/worker')).spec.replicas, 2);
    assert.deepEqual((await box.get('configmap/shop')).data, inventory);
    await box.assertRemoved();
  });

  it('writes nothing if its name is taken, a quota has no room or a check is invalid, and makes room for the rollout', async () => {
    const box = await running(shop(1));
    const before = await box.versions();
    const refused = async (manifests, ...flags) => {
      const run = exits(1, await box.deploy([shop(2, { mode: 'fancy' }), manifests], ...flags));
      assert.deepEqual([run.result.resources, await box.versions(), await box.temporary()], [[], before, []]);
      return errorsOf(run);
    };

    await box.kubectl('create', 'service', 'clusterip', 'web-canary', '--tcp=80');
    const foreign = await box.get('service/web-canary');
    assert.match(await refused([], ...QUICK), /needs the name "web-canary", but Service\/web-canary exists/);
    assert.deepEqual(await box.get('service/web-canary'), foreign);
    await box.kubectl('delete', 'service/web-canary');

    assert.match(
      await refused(check('true', { spec: { backofLimit: 1 } }), ...QUICK),
      /unknown field "spec.backofLimit"/,
    );

    await box.kubectl('create', 'quota', 'room', '--hard=pods=2');
    await until(async () => (await box.kubectl('get', 'quota/room', '-o=jsonpath={.status.used.pods}')) === '1');
    assert.match(
      await refused([], '--canary=1,2'),
      /no room for the canary: the step 2 needs 2 more of pods, and 1 is left/,
    );
    const run = exits(0, await box.deploy(shop(2), ...QUICK));
    assert.match(run.stderr, /pods stop before the rollout/);
  });

  it('makes a second deploy queue, and is removed on SIGTERM', async () => {
    const box = await running(shop(1));
    const first = box.start('deploy', [shop(2), check(`echo waiting; ${GATE}`)], QUICK);
    await first.printed(/│ waiting/);
    const second = box.start('deploy', shop(3, { mode: 'fancy' }), ['--canary=1', '--canary-for=10m']);
    await second.printed(/waiting for the lock/);
    await openGate(box, 'check');
    exits(0, await first.done);

    await second.printed(/must stay/);
    const before = await box.versions();
    second.kill('SIGTERM');
    assert.match(exits(143, await second.done).stderr, /Canary +step 1 of 1 +stopped at 50%/);
    // An interrupted deploy does not wait long for the answers to its deletes.
    await until(async () => (await box.temporary()).length === 0, 30_000);
    assert.deepEqual(await box.versions(), before);
    assert.equal((await box.get('deployment/web')).spec.template.metadata.labels.release, '2');
  });
});
