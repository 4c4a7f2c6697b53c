// Does the same with davit in one namespace and with the real Helm in another, and compares what the cluster saw.
import assert from 'node:assert/strict';
import { cp } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { tempDir } from '../../support/cleanup.js';
import { customKind } from '../../support/custom-kind.js';
import { exits } from '../../support/davit.js';
import { configMap, taskPod } from '../../support/objects.js';
import { logOf } from '../../support/outcomes.js';
import { toYaml } from '../../support/sandbox.js';
import { chartBox, chartWith, hook, isOfChart, refOf } from './support.js';
import { timeline } from './timeline.js';

const SHOP = fileURLToPath(new URL('../../../fixtures/shop-chart', import.meta.url));
const KINDS = 'configmaps,secrets,serviceaccounts,deployments,jobs,pods';
/** The labels and annotations that either tool adds to an object. */
const BOOKKEEPING = /^(meta\.helm\.sh|state\.davit)\/|\/(managed-by|last-applied-configuration|owning-inventory)$/;

const withoutBookkeeping = (map = {}) => Object.entries(map).filter(([key]) => !BOOKKEEPING.test(key));

/** A namespace with a copy of the chart, whose CRD is not in the cluster yet. */
async function shopBox() {
  const [box, { group, resource, definition }] = await Promise.all([chartBox(), customKind({ install: false })]);
  const chart = await tempDir({ 'crds/widgets.yaml': toYaml(definition) });
  await cp(SHOP, chart, { recursive: true });

  async function objects() {
    const live = (await box.list(`${KINDS},${resource}`)).filter(isOfChart);
    const entries = live.map(({ status, metadata, ...content }) => {
      const { labels, annotations } = metadata;
      const marks = [...withoutBookkeeping(labels), ...withoutBookkeeping(annotations)];
      return [refOf({ ...content, metadata }), { ...content, ...Object.fromEntries(marks) }];
    });
    const text = JSON.stringify(Object.fromEntries(entries))
      .replaceAll(box.namespace, 'NAMESPACE')
      .replaceAll(group, 'GROUP')
      .replaceAll(await password(), 'PASSWORD')
      .replace(/[0-9a-f-]{36}|kube-api-access-\w+|(?<="nodeName":")[^"]+/g, 'ID');
    return JSON.parse(text);
  }
  const password = async () => (await box.get('secret/password')).data.password;
  return { ...box, chart, flags: [`--set=group=${group}`], objects, password, happened: await timeline(box) };
}

describe('davit and the real Helm', () => {
  it('install and upgrade a chart to the same objects, with the same hooks in the same order', async () => {
    const [ours, theirs] = await Promise.all([shopBox(), shopBox()]);
    async function release(...flags) {
      const [run] = await Promise.all([
        ours.deployChart(ours.chart, ...ours.flags, ...flags),
        theirs.helm('upgrade', '--install', '--wait', 'shop', theirs.chart, ...theirs.flags, ...flags),
      ]);
      exits(0, run);
      const [lines, objects] = await Promise.all([ours.happened(), ours.objects()]);
      assert.deepEqual(lines, await theirs.happened());
      assert.deepEqual(objects, await theirs.objects());
      return { run, lines, objects };
    }

    const install = await release();
    const password = await ours.password();
    const upgrade = await release('--set=version=2', '--set-string=cache.size=large');
    assert.equal(await ours.password(), password);

    // The two would also agree if the chart had stopped asking these questions.
    assert.deepEqual(logOf(install.run), ['migrated', 'seeded', 'smoked']);
    assert.deepEqual(logOf(upgrade.run), ['migrated', 'notified', 'smoked', 'notified']);
    assert.deepEqual(upgrade.lines.slice(-3), ['Job/notify created', 'Job/notify succeeded', 'Pod/smoke deleted']);
    const { data } = install.objects['ConfigMap/shop'];
    assert.deepEqual([data.install, data.widgets, data.gadgets], ['true', 'true', 'false']);
    const gone = Object.keys(install.objects).filter((ref) => !upgrade.objects[ref]);
    assert.deepEqual(gone, ['ConfigMap/dropped']);
    assert.match(install.run.stderr, /WARN.*ConfigMap\/no-number.*weight/);
  });

  it('stop at a hook that fails, and delete the same hooks', async () => {
    const [ours, theirs] = await Promise.all([chartBox(), chartBox()]);
    const resource = (name, weight, policy) => configMap(name, {}, hook('pre-install', { weight, policy }).metadata);
    const chart = await chartWith(
      resource('if-succeeded', 1, 'hook-succeeded'),
      resource('if-failed', 2, 'hook-failed'),
      taskPod('check', 'echo "no licence"; exit 1', hook('pre-install', { weight: 3, policy: 'hook-failed' })),
      resource('too-late', 4, 'hook-succeeded'),
      configMap('settings'),
    );
    const [happened, expected] = await Promise.all([timeline(ours), timeline(theirs)]);
    const [run] = await Promise.all([
      ours.deployChart(chart),
      assert.rejects(theirs.helm('install', 'shop', chart), /pre-install/),
    ]);
    assert.deepEqual(logOf(exits(1, run)), ['no licence']);
    // The last two lines are the deletes, which davit sends at once.
    const settled = (lines) => [...lines.slice(0, -2), ...lines.slice(-2).sort()];
    assert.deepEqual(settled(await happened()), settled(await expected()));
    assert.deepEqual((await ours.list(KINDS)).filter(isOfChart).map(refOf), ['ConfigMap/if-failed']);
  });
});
