import assert from 'node:assert/strict';
import { parseAllDocuments } from 'yaml';
import { tempDir } from '../support/cleanup.js';
import { davit, exits } from '../support/davit.js';
import { configMap, taskPod } from '../support/objects.js';
import { rubyEnv } from '../support/ruby.js';
import { sandbox, toYaml } from '../support/sandbox.js';

const APP = [
  '-f',
  'fixtures/render/app',
  '--current-sha',
  'abc123',
  '--bindings=@fixtures/render/staging.yaml',
  'environment=prod',
];
const objectsOf = ({ stdout }) => parseAllDocuments(stdout).map((document) => document.toJS());

describe('davit render', () => {
  let env;
  before(async () => {
    env = await rubyEnv();
  });

  it('prints ERB, EJS and plain files as one stream', async () => {
    const run = exits(0, await davit(['render', ...APP], { env }));
    const labels = (role) => ({ labels: { environment: 'prod', role } });
    assert.deepEqual(objectsOf(run), [
      configMap('plain', { tag: '<%= kept %>' }),
      configMap('queue-mail', { workers: '2' }, labels('worker')),
      configMap('queue-reports', { workers: '6' }, labels('worker')),
      configMap('release', { sha: 'abc123' }, labels('web')),
    ]);
    assert.match(run.stdout, /^---\n# Not a template/);
    assert.equal(run.stderr, '');
  });

  it('evaluates standard input as ERB, with partials from --partials-dir', async () => {
    const args = [
      'render',
      '-f',
      '-',
      '--partials-dir',
      'fixtures/render/partials',
      '--bindings',
      '{"environment": "qa"}',
    ];
    const run = exits(0, await davit(args, { env, input: 'labels: <%= partial "labels", role: 1 + 1 %>' }));
    assert.equal(run.stdout, '---\nlabels: {"environment":"qa","role":2}\n');
  });

  it('takes --stdin for -f -', async () => {
    assert.equal(exits(0, await davit(['render', '--stdin'], { input: 'a: 1' })).stdout, '---\na: 1\n');
  });

  it('renders EJS with no Ruby, and asks for Ruby only for ERB', async () => {
    const bare = { env: { PATH: await tempDir() } };
    const args = ['render', '--bindings', 'environment=qa', '-f', 'fixtures/render/app/release.yaml.ejs'];
    assert.match(exits(0, await davit(args, bare)).stdout, /"environment":"qa"/);
    const run = exits(1, await davit([...args, 'fixtures/render/app/queues.yaml.erb'], bare));
    assert.match(run.stderr, /queues.yaml.erb .*Install Ruby/);
    assert.equal(run.stdout, '');
  });

  it('builds a kustomization with -k, and replaces its images', async () => {
    const dir = await tempDir({
      'kustomization.yaml': 'namePrefix: qa-\nresources: [task.yaml]\n',
      'task.yaml': toYaml(taskPod('migrate', 'true')),
    });
    const run = exits(0, await davit(['render', '-k', dir, '--image', 'busybox=shop/tools:2']));
    const shown = objectsOf(run).map(({ metadata, spec }) => [metadata.name, spec.containers[0].image]);
    assert.deepEqual(shown, [['qa-migrate', 'shop/tools:2']]);
  });

  it('refuses bad bindings and a blank SHA', async () => {
    const render = (...flags) => davit(['render', '-f', '-', ...flags], { input: 'a: 1' });
    assert.match(exits(1, await render('--bindings', 'nonsense')).stderr, /item 1 of --bindings/);
    assert.match(exits(1, await render('--current-sha', '')).stderr, /--current-sha/);
  });

  it('prints nothing when one template of three has a typo, so the deploy behind it changes nothing', async () => {
    const box = await sandbox();
    const template = (name, variable) => toYaml(configMap(name, { release: `v<%= ${variable} %>` }));
    const deployThroughPipe = async (variable, release) => {
      const dir = await tempDir({
        'a.yaml.erb': template('a', 'release'),
        'b.yaml.erb': template('b', variable),
        'c.yaml.erb': template('c', 'release'),
      });
      const render = await davit(['render', '-f', dir, '--bindings', `release=${release}`], { env });
      return { render, deploy: await box.deploy(render.stdout) };
    };
    exits(0, (await deployThroughPipe('release', 1)).deploy);

    const { render, deploy } = await deployThroughPipe('relaese', 2);
    assert.equal(exits(1, render).stdout, '');
    assert.match(render.stderr, /b\.yaml\.erb:6 .*"relaese" is not defined/);
    exits(1, deploy);
    for (const name of ['a', 'b', 'c']) assert.deepEqual((await box.get(`configmap/${name}`)).data, { release: 'v1' });
  });

  it('yields what a deploy of the templates themselves applies', async () => {
    const box = await sandbox();
    exits(0, await davit(['deploy', box.namespace, box.context, ...APP], { env }));
    assert.deepEqual((await box.get('configmap/queue-reports')).data, { workers: '6' });

    const piped = exits(0, await box.deploy((await davit(['render', ...APP], { env })).stdout));
    assert.deepEqual(
      piped.result.resources.map(({ action }) => action),
      Array(4).fill('unchanged'),
    );
  });
});
