import assert from 'node:assert/strict';
import { exits } from '../../support/davit.js';
import { isLease, writesOf } from '../../support/gates.js';
import { configMap, deployment, service, taskPod } from '../../support/objects.js';
import { faultProxy } from '../../support/proxy.js';
import { isForRecords } from '../../support/records.js';
import { errorsOf, plannedBy } from '../releases/support.js';
import { chartBox, chartWith, hook, isOfChart, refOf } from './support.js';

const TAKE_OVER = '--take-over-helm';
const KINDS = 'configmaps,services,deployments';
const WAY_BACK = {
  3: ['--take-ownership', '--no-hooks'],
  // Server-side, Helm would share each field with davit, and so could neither change nor drop it later.
  4: ['--take-ownership', '--no-hooks', '--server-side=false'],
};

/** Each version changes a field, and drops the fields and the object of the one before. All have the same pods. */
function shop(version, { replicas = 1, extra = [] } = {}) {
  const own = `only-${version}`;
  const ports = [
    { name: 'http', port: 80 },
    { name: own, port: 8000 + version },
  ];
  return chartWith(
    configMap('settings', { version: `${version}`, [own]: 'yes' }),
    deployment('web', { metadata: { labels: { [own]: 'yes' } }, spec: { replicas } }),
    service('web', { clusterIP: 'None', ports }),
    configMap(own),
    version === 1 ? configMap('kept', {}, { annotations: { 'helm.sh/resource-policy': 'keep' } }) : [],
    configMap('seed', { version: `${version}` }, hook('pre-install').metadata),
    extra,
  );
}

/** Asserts that the namespace holds that version, with nothing of an earlier one but what is meant to stay. */
async function assertVersion(box, version) {
  const own = `only-${version}`;
  const live = Object.fromEntries((await box.list(KINDS)).filter(isOfChart).map((it) => [refOf(it), it]));
  assert.deepEqual(
    {
      names: Object.values(live).map(({ metadata }) => metadata.name),
      data: live['ConfigMap/settings'].data,
      labels: Object.keys(live['Deployment/web'].metadata.labels).filter((key) => key.startsWith('only-')),
      ports: live['Service/web'].spec.ports.map(({ name }) => name).sort(),
      seed: live['ConfigMap/seed'].data.version,
    },
    {
      names: ['kept', own, 'seed', 'settings', 'web', 'web'],
      data: { version: `${version}`, [own]: 'yes' },
      labels: [own],
      ports: ['http', own],
      seed: '1',
    },
  );
}

async function assertTakenOver(box) {
  await assertVersion(box, 2);
  const isHelms = ({ metadata: { annotations = {}, managedFields } }) =>
    Object.keys(annotations).some((key) => key.startsWith('meta.helm.sh/')) ||
    managedFields.some(({ manager }) => manager === 'helm');
  // The seed is a hook, which is no part of the release.
  const objects = (await box.list(KINDS)).filter(({ metadata }) => metadata.name !== 'seed');
  assert.deepEqual(objects.filter(isHelms).map(refOf), []);
  assert.match((await box.names('secrets')).join(), /^davit-helm-shop-\w{8}$/);
}

const uidsOf = async (box, kinds) => (await box.list(kinds)).map(({ metadata }) => metadata.uid);

describe('--take-over-helm', () => {
  for (const [major, helmFlags, flags] of [
    [3, [], []],
    [4, [], []],
    [4, [], ['--server-side']],
    [4, ['--server-side=false'], ['--server-side']],
  ]) {
    const from = [`Helm ${major}`, ...helmFlags].join(' ');
    it(`goes from ${from} to ${['davit', ...flags].join(' ')} and back, with the same pods`, async () => {
      const [box, ...charts] = await Promise.all([chartBox(major), shop(1), shop(2), shop(3)]);
      await box.helm('install', 'shop', charts[0], '--wait', ...helmFlags);
      const running = await uidsOf(box, 'pods,services');

      exits(0, await box.deployChart(charts[1], TAKE_OVER, ...flags));
      await assertTakenOver(box);
      await assert.rejects(box.helm('uninstall', 'shop'), /not found/);
      exits(0, await box.startChart('diff', charts[1], ['--exit-code', ...flags]).done);

      await box.helm('upgrade', '--install', 'shop', charts[1], ...WAY_BACK[major]);
      await box.kubectl('delete', 'configmap/shop-inventory');
      await box.helm('upgrade', 'shop', charts[2]);
      await assertVersion(box, 3);
      assert.deepEqual(await uidsOf(box, 'pods,services'), running);
    });
  }

  it('is needed for a live release, is shown by diff, and does not override a pending one', async () => {
    const idle = { replicas: 0 };
    const [box, proxy, old, next] = await Promise.all([chartBox(), faultProxy(), shop(1, idle), shop(2, idle)]);
    const run = (command, ...flags) => box.startChart(command, next, flags, { env: proxy.env }).done;
    await box.helm('install', 'shop', old);
    await box.helm('upgrade', 'shop', old);
    const records = await box.helmRecords();
    assert.match(errorsOf(exits(1, await run('deploy'))), /"shop".*--take-over-helm/s);

    const planned = plannedBy(exits(0, await run('diff', TAKE_OVER)));
    const pruned = Object.keys(planned).filter((ref) => planned[ref] === 'pruned');
    assert.deepEqual(pruned.sort(), ['ConfigMap/only-1', ...records.map((name) => `Secret/${name}`)]);
    assert.equal(planned['ConfigMap/settings'], 'configured');

    for (const status of ['pending-upgrade', 'uninstalling']) {
      await box.kubectl('label', 'secret', records[1], `status=${status}`, '--overwrite');
      assert.match(errorsOf(exits(1, await run('deploy', TAKE_OVER))), new RegExp(status));
    }
    assert.deepEqual([writesOf(proxy), await box.records()], [[], []]);
  });

  it("leaves Helm's records if the deploy fails, and retires them once it succeeds", async () => {
    const extra = taskPod('smoke', 'exit 1', hook('post-upgrade', { policy: 'hook-failed' }));
    const idle = { replicas: 0 };
    const [box, old, broken, next] = await Promise.all([
      chartBox(),
      shop(1, idle),
      shop(2, { ...idle, extra }),
      shop(2, idle),
    ]);
    await box.helm('install', 'shop', old);
    assert.equal(exits(1, await box.deployChart(broken, TAKE_OVER)).resource('Pod/smoke').verdict, 'failed');
    assert.deepEqual(await box.helmRecords(), ['sh.helm.release.v1.shop.v1']);
    assert.match(errorsOf(exits(1, await box.deployChart(next))), /--take-over-helm/);

    exits(0, await box.deployChart(next, TAKE_OVER));
    await assertTakenOver(box);
  });

  it('is finished by the same command, whichever write it is killed after', async () => {
    const idle = { replicas: 0 };
    const [box, proxy, old, next] = await Promise.all([chartBox(), faultProxy(), shop(1, idle), shop(2, idle)]);
    await box.helm('install', 'shop', old);
    await box.helm('upgrade', 'shop', old);
    const uids = await uidsOf(box, 'deployments,services');

    // Each run starts from what the last one left, and gets one write further.
    const made = new Set();
    let ended;
    do {
      // The lock of a killed run would have to expire first.
      const run = box.startChart('deploy', next, [TAKE_OVER, '--concurrency=1', '--lock=off'], { env: proxy.env });
      async function after({ method, path, body, status }) {
        const write = `${method} ${path} ${body}`.replace(/"resourceVersion":"\d+"/g, '');
        if (status >= 300 || made.has(write)) return;
        made.add(write);
        run.kill('SIGKILL');
        await run.done;
      }
      proxy.decide = (request) => (request.write && !isLease(request) && !isForRecords(request) ? { after } : {});
      ended = await run.done;
      assert(made.size < 40, `the runs make no progress:\n${[...made].join('\n')}`);
    } while (ended.signal === 'SIGKILL');

    exits(0, ended);
    assert(made.size >= 8, `only ${made.size} runs were killed`);
    await assertTakenOver(box);
    assert.deepEqual(await uidsOf(box, 'deployments,services'), uids);
  });
});
