import assert from 'node:assert/strict';
import { exits } from '../../support/davit.js';
import { GATE, openGate } from '../../support/gates.js';
import {
  claim,
  configMap,
  container,
  deployment,
  IMAGE,
  job,
  server,
  service,
  serviceAccount,
  taskPod,
} from '../../support/objects.js';
import { logOf } from '../../support/outcomes.js';
import { outline } from '../releases/support.js';
import { chartBox, chartWith, hook, isOfChart, refOf } from './support.js';
import { timeline } from './timeline.js';

const EVENTS = ['pre-install', 'post-install', 'pre-upgrade', 'post-upgrade'];

/** A hook for each event, named after it. They are ConfigMaps, because a task takes seconds. */
const markers = () => EVENTS.map((event) => configMap(event, { run: '{{ .Values.run }}' }, hook(event).metadata));
const settings = () => configMap('settings', { version: '{{ .Values.run }}', install: '{{ .Release.IsInstall }}' });
/** No node starts it, so a deploy fails at once. */
const unstartable = () => server({ image: 'Not An Image' });
const goodChart = () => chartWith(markers(), settings());
const badChart = () => chartWith(markers(), settings(), deployment('web', { containers: unstartable() }));

/** `{ 'pre-install': '1' }`: the run that last wrote each marker. */
async function marked(box) {
  const live = (await box.list('configmaps')).filter(({ metadata }) => EVENTS.includes(metadata.name));
  return Object.fromEntries(live.map(({ metadata, data }) => [metadata.name, data.run]));
}

describe('a first deploy', () => {
  it('lasts until one succeeds, and its hooks are then neither run again nor pruned', async () => {
    const [box, bad, good] = await Promise.all([chartBox(), badChart(), goodChart()]);
    const isInstall = async () => (await box.get('configmap/settings')).data.install;
    exits(1, await box.deployChart(bad, '--set=run=1'));
    assert.deepEqual(await marked(box), { 'pre-install': '1' });

    exits(0, await box.deployChart(good, '--set=run=2'));
    const installed = { 'pre-install': '2', 'post-install': '2' };
    assert.deepEqual([await marked(box), await isInstall()], [installed, 'true']);

    exits(0, await box.deployChart(good, '--set=run=3'));
    const upgraded = { ...installed, 'pre-upgrade': '3', 'post-upgrade': '3' };
    assert.deepEqual([await marked(box), await isInstall()], [upgraded, 'false']);
  });

  it('is over after a failure if there is no history to tell', async () => {
    const [box, bad, good] = await Promise.all([chartBox(), badChart(), goodChart()]);
    exits(1, await box.deployChart(bad, '--set=run=1', '--history=0'));
    exits(0, await box.deployChart(good, '--set=run=2', '--history=0'));
    assert.deepEqual(await marked(box), { 'pre-install': '1', 'pre-upgrade': '2', 'post-upgrade': '2' });
  });

  it('is not that of an application which kubectl applied, even if it fails', async () => {
    const [box, bad, good] = await Promise.all([chartBox(), badChart(), goodChart()]);
    await box.apply(configMap('settings'));
    exits(1, await box.deployChart(bad, '--set=run=1'));
    assert.deepEqual(await marked(box), { 'pre-upgrade': '1' });
    exits(0, await box.deployChart(good, '--set=run=2'));
    assert.deepEqual(await marked(box), { 'pre-upgrade': '2', 'post-upgrade': '2' });
    assert.equal((await box.get('configmap/settings')).data.install, 'false');
  });

  it('is also recognised in the output of helm template', async () => {
    const box = await chartBox();
    const chart = await chartWith(markers(), settings(), taskPod('seed', 'echo seeded', hook('pre-install')));
    const pipe = async (run) => exits(0, await box.deploy(await box.helm('template', chart, `--set=run=${run}`)));
    assert.deepEqual(logOf(await pipe(1)), ['seeded']);
    const installed = { 'pre-install': '1', 'post-install': '1' };
    assert.deepEqual(await marked(box), installed);
    assert.deepEqual(logOf(await pipe(2)), []);
    assert.deepEqual(await marked(box), { ...installed, 'pre-upgrade': '2', 'post-upgrade': '2' });
    assert.deepEqual(await box.names('pods'), ['seed']);
  });

  it('migrates once its own database is ready, although the application waits for that', async () => {
    const box = await chartBox();
    const database = [
      'mkdir /tmp/cgi-bin',
      'printf "#!/bin/sh\\ntouch /tmp/schema\\necho\\n" >/tmp/cgi-bin/migrate',
      'chmod +x /tmp/cgi-bin/migrate',
      'exec httpd -f -p 8080 -h /tmp',
    ];
    const fetch = (path) => `until timeout 2 wget -q -O /dev/null http://$DB/${path}; do sleep 0.5; done`;
    const address = 'DB=db.{{ .Release.Namespace }}.svc';
    const chart = await chartWith(
      deployment('db', {
        // Another name for the only image, since a database does not share that of the migration.
        containers: server({ image: `docker.io/library/${IMAGE}`, command: ['sh', '-c', database.join('\n')] }),
      }),
      service('db'),
      deployment('web', {
        containers: server(container('web', `${address}\n${fetch('schema')}\nexec httpd -f -p 8080`)),
      }),
      job('migrate', `${address}\n${fetch('cgi-bin/migrate')}`, hook('post-install,pre-upgrade')),
    );
    const happened = await timeline(box);
    exits(0, await box.deployChart(chart, '--timeout=2m'));
    const lines = (await happened()).filter((line) => line !== 'Job/migrate succeeded');
    assert.deepEqual(lines, ['objects written', 'Deployment/db ready', 'Job/migrate created', 'Deployment/web ready']);
  });
});

describe("a chart's hooks", () => {
  it('show their log while they run, and fail at once if they cannot start', async () => {
    const box = await chartBox();
    const chart = await chartWith(
      taskPod('migrate', `echo half-way; ${GATE}`, hook('pre-install', { weight: 1 })),
      job('warm', '', { ...hook('pre-install', { weight: 2 }), pod: { containers: [unstartable()] } }),
      configMap('settings'),
    );
    const running = box.startChart('deploy', chart);
    await running.printed(/half-way/);
    await openGate(box, 'migrate');
    assert.equal(exits(1, await running.done).resource('Job/warm').reason, 'InvalidImageName');
    assert.equal(await box.get('configmap/settings'), undefined);
  });

  it('are not made anew if they hold an identity or data, and post hooks need a verified result', async () => {
    const box = await chartBox();
    const { metadata } = hook('pre-install,pre-upgrade', { policy: 'before-hook-creation' });
    const chart = await chartWith(
      serviceAccount('migrator', { metadata: { name: 'migrator', ...metadata } }),
      claim('scratch', metadata),
      markers(),
      settings(),
    );
    const uids = async () => (await box.list('serviceaccounts,persistentvolumeclaims')).map((it) => it.metadata.uid);
    exits(0, await box.deployChart(chart, '--set=run=1', '--no-verify-result'));
    const before = await uids();
    const { stderr } = exits(0, await box.deployChart(chart, '--set=run=2', '--no-verify-result'));
    assert.match(stderr, /post-upgrade.*--no-verify-result/);
    assert.deepEqual(await marked(box), { 'pre-install': '1', 'pre-upgrade': '2' });
    assert.deepEqual([before.length, await uids()], [3, before]);
  });
});

describe("a chart's set", () => {
  it('has a status and a history, and can be rolled back and deleted', async () => {
    const box = await chartBox();
    const passing = configMap('passing', {}, hook('pre-install,pre-upgrade', { policy: 'hook-succeeded' }).metadata);
    const chart = await chartWith(markers(), passing, settings(), configMap('only-{{ .Values.run }}'));
    for (const run of [1, 2]) exits(0, await box.deployChart(chart, `--set=run=${run}`));
    const { result } = exits(0, await box.run('status'));
    assert.deepEqual(
      [result.set, result.resources.filter(({ drift }) => drift)],
      [{ inventory: 'shop-inventory' }, []],
    );

    exits(0, await box.run('rollback'));
    assert.deepEqual([await box.version(), await box.get('configmap/only-2')], ['1', undefined]);
    assert.deepEqual(outline(await box.releases()), ['1 success', '2 success', '3 success']);

    exits(0, await box.run('delete', '--yes'));
    const left = (await box.list('configmaps')).filter(isOfChart).map(refOf);
    assert.deepEqual([left, await box.get('configmap/shop-inventory'), await box.records()], [[], undefined, []]);
  });
});
