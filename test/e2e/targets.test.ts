import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { execa } from 'execa';
import { stringify } from 'yaml';
import { afterTest, tempDir } from '../support/cleanup.js';
import { davit, exits, startDavit } from '../support/davit.js';
import { adminEntries, writeKubeconfig } from '../support/kubeconfig.js';
import { configMap, container, podSpec } from '../support/objects.js';
import { kubectl, sandbox, toYaml, uniqueName } from '../support/sandbox.js';
import { openTerminal } from '../support/tmux.js';
import { until } from '../support/until.js';

const SETTINGS = toYaml(configMap('settings', { release: 'release <%= release %> in <%= region %>' }));

/** A project with the targets `eu` and `us`, whose davit.yaml is in `deploy/`. */
async function project(files = {}) {
  const [eu, us] = await Promise.all([sandbox(), sandbox()]);
  const config = {
    name: 'shop',
    defaults: { filenames: ['k8s'], bindings: { release: 1 } },
    targets: {
      eu: { context: eu.context, namespace: eu.namespace, bindings: { region: 'eu' } },
      us: { server: (await adminEntries()).cluster.server, namespace: us.namespace, bindings: '@us.yaml' },
    },
  };
  const cwd = await tempDir({
    'deploy/davit.yaml': stringify(config),
    'deploy/us.yaml': 'region: us',
    'deploy/k8s/settings.yaml.ejs': SETTINGS,
    ...files,
  });
  const run = (command, ...args) => davit([command, '--config', 'deploy/davit.yaml', ...args], { cwd });
  const releases = () => Promise.all([eu, us].map(async (it) => (await it.get('configmap/settings'))?.data.release));
  return { eu, us, cwd, run, releases };
}

describe('davit.yaml', () => {
  it('stands for the namespace, the context and the flags, from a deploy to a delete', async () => {
    const { eu, us, run, releases } = await project();
    await eu.apply(configMap('of-a-neighbour'));

    const { events, result } = exits(0, await run('deploy', '--all-targets', '-o', 'json'));
    assert.deepEqual(await releases(), ['release 1 in eu', 'release 1 in us']);
    assert.deepEqual(
      events.filter(({ target }) => !['eu', 'us'].includes(target)),
      [result],
    );
    assert.deepEqual(
      result.targets.map(({ name, status, revision }) => [name, status, revision]),
      [
        ['eu', 'success', 1],
        ['us', 'success', 1],
      ],
    );

    exits(0, await run('deploy', '--target', 'us', '--bindings', 'release=2'));
    const drift = exits(2, await run('diff', '--all-targets', '--exit-code'));
    assert.match(drift.stdout, /\+ +release: release 1 in us/);
    assert.match(exits(0, await run('history', '--all-targets')).stdout, /eu[\s\S]*us|us[\s\S]*eu/);
    assert.equal(exits(0, await run('rollback', '--target', 'us', '-o', 'json')).result.revision, 3);
    assert.deepEqual(await releases(), ['release 1 in eu', 'release 1 in us']);
    assert.match(exits(0, await run('render', '--target', 'us')).stdout, /release 1 in us/);

    exits(0, await run('delete', '--all-targets', '--yes'));
    assert.deepEqual(
      [await eu.names('configmaps'), await us.names('configmaps,leases')],
      [['kube-root-ca.crt', 'of-a-neighbour'], ['kube-root-ca.crt']],
    );
  });

  it('writes nowhere if the file, or the input of a later wave, has a mistake', async () => {
    const { eu, us, run } = await project({ 'deploy/us.yaml': 'regoin: us' });
    const refused = exits(1, await run('deploy', '--all-targets'));
    assert.match(refused.stderr, /deploy\/k8s\/settings.yaml.ejs:\d+ .*region/);
    assert.match(exits(1, await run('deploy', '--target', 'ue')).stderr, /deploy\/davit.yaml:\d+ .*Did you mean "eu"/);
    const contradictory = exits(1, await run('deploy', '--target', 'eu', '--set', 'a=b'));
    assert.match(contradictory.stderr, /^deploy\/davit.yaml:\d+ .*--set needs --chart/);
    for (const it of [eu, us]) {
      const names = await it.names('configmaps,leases');
      assert.deepEqual([names.filter((name) => name !== 'kube-root-ca.crt'), await it.records()], [[], []]);
    }
  });

  it('gives each target all of a named pipe', async () => {
    const { cwd, run } = await project({ 'piped.yaml': toYaml(configMap('piped')) });
    await execa('mkfifo', ['pipe'], { cwd });
    const [{ stdout }] = await Promise.all([
      run('diff', '--all-targets', '-f', 'pipe'),
      execa('cp', ['piped.yaml', 'pipe'], { cwd }),
    ]);
    assert.equal(stdout.match(/create ConfigMap\/piped/g).length, 2);
  });

  it('gives each target all of standard input, and the words of a task', async () => {
    const { eu, us, cwd } = await project();
    const template = { spec: podSpec(container('task-runner', 'exit 1'), { restartPolicy: 'Never' }) };
    const input = toYaml({ apiVersion: 'v1', kind: 'PodTemplate', metadata: { name: 'console' }, template });
    const options = { cwd: join(cwd, 'deploy') };
    exits(0, await davit(['deploy', '--all-targets', '-f', '-'], { ...options, input }));
    for (const it of [eu, us]) assert.match(await it.kubectl('get', 'podtemplates', '-o=name'), /console/);
    const ran = exits(
      0,
      await davit(['run', '-f', 'console', '--target', 'us', '--', 'echo', '-n', 'seeded'], options),
    );
    assert.match(ran.stderr, /seeded/);
  });

  it('reports on one cluster while another does not answer, and stops on a signal', async () => {
    const silent = createServer().listen(0, '127.0.0.1');
    await once(silent, 'listening');
    afterTest(() => void silent.close());
    const { namespace, context } = await sandbox();
    const kubeconfig = await writeKubeconfig({ cluster: { server: `https://127.0.0.1:${silent.address().port}` } });
    const cwd = await tempDir({
      'davit.yaml': stringify({
        name: 'shop',
        defaults: { namespace, context },
        targets: { near: {}, away: { kubeconfig } },
      }),
    });
    const run = startDavit(['deploy', '--all-targets', '-f', '-', '-o', 'json'], {
      cwd,
      input: toYaml(configMap('a')),
    });
    await run.printed(/\[near\] Waiting for wave 1/);
    run.kill('SIGTERM');
    const { result } = exits(143, await run.done);
    assert.deepEqual(
      result.targets.map(({ status }) => status),
      ['not-attempted', 'interrupted'],
    );
  });

  it('previews and deploys cluster-scoped objects', async () => {
    const name = uniqueName();
    const defaults = { filenames: ['role.yaml'], selector: `app=${name}`, history: 0 };
    const role = {
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'ClusterRole',
      metadata: { name, labels: { app: name } },
    };
    const cwd = await tempDir({
      'davit.yaml': stringify({ name: 'platform', defaults, targets: { eu: { context: process.env.TEST_CONTEXT } } }),
      'role.yaml': toYaml(role),
    });
    afterTest(() => kubectl(['delete', 'clusterrole', name, '--ignore-not-found']));
    const run = (...args) => davit([...args, '--all-targets'], { cwd });
    const preview = exits(2, await run('global-diff', '--exit-code', '--save-plan', 'plan.json'));
    assert.match(preview.stdout, new RegExp(`create ClusterRole/${name}`));
    exits(0, await run('global-deploy', '--plan', 'plan.json'));
    exits(0, await run('global-diff', '--exit-code'));
  });

  it('asks once before it deletes from several targets', async () => {
    const { cwd, run, releases } = await project();
    exits(0, await run('deploy', '--all-targets'));
    const terminal = await openTerminal(cwd, { cwd: join(cwd, 'deploy') });
    afterTest(terminal.close);
    await terminal.type(`${process.execPath} ${process.env.TEST_BIN} delete --all-targets; echo "exit $?"`);
    await until(async () => (await terminal.screen()).includes('Delete 6 objects from the targets eu, us? [y/N]'));
    await terminal.type('y');
    await until(async () => /exit \d/.test(await terminal.screen()));
    assert.match(await terminal.screen(), /exit 0/);
    assert.deepEqual(await releases(), [undefined, undefined]);
  });
});
