import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { parse } from 'yaml';
import * as library from '../../../src/index.js';
import { account, rule } from '../../support/account.js';
import { afterTest, tempDir } from '../../support/cleanup.js';
import { customKind } from '../../support/custom-kind.js';
import { davit, exits } from '../../support/davit.js';
import { configMap, secret } from '../../support/objects.js';
import { actionsOf } from '../../support/outcomes.js';
import { faultProxy } from '../../support/proxy.js';
import { kubectl, toYaml } from '../../support/sandbox.js';
import { sopsKey } from '../../support/sops.js';
import { errorsOf, plannedBy, settings } from '../releases/support.js';
import { chartBox, chartOf, chartWith, helmEnv, hook } from './support.js';

const FACTS = `
{{- $found := lookup "v1" "ConfigMap" .Release.Namespace "outside" }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: facts
data:
  found: {{ dig "data" "key" "nothing" $found }}
  namespace: {{ .Release.Namespace }}
  upgrade: {{ .Release.IsUpgrade | quote }}
  kubernetes: {{ .Capabilities.KubeVersion.Version }}
  types: {{ list .Values.number .Values.text | toJson | quote }}
`;
const TYPED = ['--set=number=1', '--set-string=text=2'];

describe('--chart', () => {
  for (const major of [3, 4]) {
    it(`renders against the cluster with Helm ${major}, beside -f, for deploy, diff and watch`, async () => {
      const [box, chart, dir] = await Promise.all([
        chartBox(major),
        chartWith(FACTS),
        tempDir({ 'extra.yaml': toYaml(configMap('extra')) }),
      ]);
      assert.match(await box.helm('version', '--short'), new RegExp(`^v${major}\\.`));
      const run = (command, ...flags) => box.startChart(command, chart, [...TYPED, '-f', dir, ...flags]).done;
      await box.apply(configMap('outside'));
      // There is no release to take over.
      const first = exits(0, await run('deploy', '--take-over-helm'));
      assert.deepEqual(actionsOf(first), { 'ConfigMap/facts': 'created', 'ConfigMap/extra': 'created' });
      const kubernetes = JSON.parse(await kubectl(['get', '--raw=/version'])).gitVersion;
      const facts = { found: 'value', namespace: box.namespace, upgrade: 'false', kubernetes, types: '[1,"2"]' };
      assert.deepEqual((await box.get('configmap/facts')).data, facts);
      assert.equal(exits(0, await run('watch')).resource('ConfigMap/facts').verdict, 'ready');
      assert.equal(plannedBy(exits(0, await run('diff')))['ConfigMap/facts'], 'configured');

      exits(0, await run('deploy'));
      assert.deepEqual((await box.get('configmap/facts')).data, { ...facts, upgrade: 'true' });
      assert.deepEqual(await box.names('configmaps'), [
        'extra',
        'facts',
        'kube-root-ca.crt',
        'outside',
        'shop-inventory',
      ]);
      assert.deepEqual(await box.names('secrets'), []);
    });
  }

  it('renders without a cluster', async () => {
    const [chart, env, dir] = await Promise.all([chartWith(FACTS), helmEnv(), tempDir()]);
    const args = ['render', '--chart', chart, '--release=shop', '-n', 'staging', ...TYPED];
    const { stdout } = exits(0, await davit(args, { env: { ...env, KUBECONFIG: join(dir, 'absent') } }));
    const { found, namespace, types } = parse(stdout).data;
    assert.deepEqual([found, namespace, types], ['nothing', 'staging', '[1,"2"]']);
  });

  it('is an option of the library', async () => {
    const [box, chart, dir] = await Promise.all([chartBox(), chartWith(FACTS), tempDir({ 'a.yaml': 'number: 7' })]);
    const { PATH } = process.env;
    afterTest(() => Object.assign(process.env, { PATH }));
    process.env.PATH = box.env.PATH;
    await box.helm('install', 'shop', chart);
    const { namespace, context } = box;
    const values = { values: [join(dir, 'a.yaml')], setString: ['text=8'] };
    const result = await library.deploy({ namespace, context, chart, release: 'shop', ...values, takeOverHelm: true });
    assert.deepEqual([result.status, result.errors, await box.helmRecords()], ['success', [], []]);
    assert.equal((await box.get('configmap/facts')).data.types, '[7,"8"]');
  });

  it('fetches the version that is asked for from a repository', async () => {
    const [box, dir] = await Promise.all([chartBox(), tempDir()]);
    const files = { 'templates/all.yaml': settings('{{ .Chart.Version }}') };
    await box.helm('package', await chartOf(files, '1.2.0'), await chartOf(files, '2.0.0'), '--destination', dir);
    await box.helm('repo', 'index', dir);
    const repository = createServer(({ url }, response) =>
      readFile(join(dir, url)).then(
        (content) => response.end(content),
        () => response.writeHead(404).end(),
      ),
    );
    await once(repository.listen(0, '127.0.0.1'), 'listening');
    afterTest(() => repository.close());
    await box.helm('repo', 'add', 'ours', `http://127.0.0.1:${repository.address().port}`);

    exits(0, await box.deployChart('ours/shop', '--chart-version=^1.0.0'));
    assert.equal(await box.version(), '1.2.0');
    assert.match(errorsOf(exits(1, await box.deployChart('ours/shop', '--chart-version=3.0.0'))), /3\.0\.0/);
  });

  it('takes over and upgrades with an account that has one Role', async () => {
    const box = await chartBox();
    const verbs = 'get list watch create update patch delete';
    const [{ env }, chart] = await Promise.all([
      account(box, [rule(verbs, 'configmaps secrets pods'), rule(verbs, 'leases', 'coordination.k8s.io')]),
      chartWith(FACTS, configMap('plan', {}, hook('pre-upgrade').metadata)),
    ]);
    await box.helm('install', 'shop', chart);
    exits(0, await box.startChart('deploy', chart, ['--take-over-helm'], { env }).done);
    await box.apply(configMap('outside'));
    exits(0, await box.startChart('deploy', chart, [], { env }).done);
    assert.deepEqual([(await box.get('configmap/facts')).data.found, await box.helmRecords()], ['value', []]);
  });
});

describe("a chart's crds/", () => {
  it('is created if it is missing, and is never updated, owned or deleted', async () => {
    const [one, two, proxy, { resource, definition, widget }] = await Promise.all([
      chartBox(),
      chartBox(),
      faultProxy(),
      customKind({ install: false }),
    ]);
    const chartAt = (edition) =>
      chartOf({
        'crds/widgets.yaml': { ...definition, metadata: { ...definition.metadata, labels: { edition } } },
        'templates/all.yaml': widget('widget'),
      });
    const live = async () => JSON.parse(await kubectl(['get', 'crd', resource, '--output=json'])).metadata;
    const [first, second] = await Promise.all([chartAt('first'), chartAt('second')]);

    const planned = plannedBy(exits(0, await one.startChart('diff', first, [], { env: proxy.env }).done));
    assert.deepEqual(planned, { [`CustomResourceDefinition/${resource}`]: 'created', 'Widget/widget': 'created' });
    assert.deepEqual(
      proxy.requests.filter(({ write }) => write),
      [],
    );

    exits(0, await one.deployChart(first));
    const created = await live();
    exits(0, await two.deployChart(second));
    exits(0, await one.deployChart(await chartWith(configMap('no-widgets')), '--prune-data'));
    assert.deepEqual([await one.names(resource), await two.names(resource)], [[], ['widget']]);
    exits(0, await two.run('delete', '--yes', '--prune-data'));
    assert.deepEqual(await live(), created);
  });
});

describe("a chart's errors", () => {
  it('name the template, whether Helm, davit or the server finds them', async () => {
    const box = await chartBox();
    const errorIn = async (content) => {
      const chart = await chartOf({ 'templates/fine.yaml': configMap('fine'), 'templates/wrong.yaml': content });
      return exits(1, await box.deployChart(chart)).stderr;
    };
    assert.match(await errorIn('{{ required "give a host" .Values.host }}'), /templates\/wrong\.yaml.*give a host/);
    assert.match(await errorIn({ ...configMap('a'), metadata: {} }), /templates\/wrong\.yaml/);
    assert.match(await errorIn({ ...configMap('a'), dat: {} }), /templates\/wrong\.yaml.*unknown field "dat"/);
    assert.deepEqual(await box.names('configmaps'), ['kube-root-ca.crt']);
  });

  it('say that helm is missing', async () => {
    const [box, chart, PATH] = await Promise.all([chartBox(), chartWith(FACTS), tempDir()]);
    const run = exits(1, await box.startChart('deploy', chart, [], { env: { PATH } }).done);
    assert.match(errorsOf(run), /helm.*PATH/s);
  });
});

describe("a chart's values", () => {
  const NAMES = ['set', 'string', 'file', 'pipe', 'encrypted'];
  const SECRET = /hunter2/;

  /** Runs a deploy with a password from each source of values. */
  async function deployWithPasswords(box, chart) {
    const sops = await sopsKey();
    const env = { ...sops.env, ...box.env, PATH: [box.env.PATH, sops.env.PATH].join(delimiter) };
    const dir = await tempDir({
      'plain.yaml': 'file: hunter2-file',
      'sops.yaml': await sops.encrypt('encrypted: hunter2-encrypted'),
    });
    const run = execa({ cwd: dir });
    await run`mkfifo pipe`;
    const files = ['plain.yaml', 'pipe', 'sops.yaml'].map((name) => `--values=${join(dir, name)}`);
    const flags = ['--set=set=hunter2-set', '--set-string=string=hunter2-string', ...files];
    const writer = run({ reject: false })`sh -c ${'echo "pipe: hunter2-pipe" >pipe'}`;
    afterTest(() => void writer.kill());
    return box.startChart('deploy', chart, flags, { env }).done;
  }

  it('come from flags, files, pipes and SOPS, and stay out of the output and the headers', async () => {
    const box = await chartBox();
    const chart = await chartWith(secret('db', Object.fromEntries(NAMES.map((it) => [it, `{{ .Values.${it} }}`]))));
    const { stdout, stderr } = exits(0, await deployWithPasswords(box, chart));
    const { data } = await box.get('secret/db');
    assert.deepEqual(
      NAMES.map((name) => atob(data[name])),
      NAMES.map((name) => `hunter2-${name}`),
    );
    const headers = await box.records('configmaps');
    assert.equal(headers.length, 1);
    assert.doesNotMatch(stdout + stderr + JSON.stringify(headers), SECRET);
  });

  it('are not echoed by an error', async () => {
    const box = await chartBox();
    const chart = await chartWith('{{ fail (print "rejected: " (toJson .Values)) }}');
    const plain = await chartWith(FACTS);
    const dir = await tempDir({ 'broken.yaml': 'password: hunter2-file: x\n  hunter2-next' });
    const runs = [
      await deployWithPasswords(box, chart),
      await box.deployChart(plain, '--set=password=first,hunter2-rest'),
      await box.deployChart(plain, `--values=${join(dir, 'broken.yaml')}`),
    ];
    for (const run of runs) assert.doesNotMatch(exits(1, run).stdout + run.stderr, SECRET);
    assert.match(runs[0].stderr, /templates\/all\.yaml.*rejected/);
    assert.match(runs[1].stderr, /--set/);
    assert.match(runs[2].stderr, /broken\.yaml/);
  });
});
