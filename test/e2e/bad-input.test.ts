import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { tempDir } from '../support/cleanup.js';
import { davit, exits } from '../support/davit.js';
import { writeKubeconfig } from '../support/kubeconfig.js';
import { annotated, claim, configMap, deployment, taskPod } from '../support/objects.js';
import { faultProxy } from '../support/proxy.js';
import { sandbox, toYaml } from '../support/sandbox.js';

const STACK_TRACE = /\n\s+at .*:\d+:\d+/;

describe('bad input', () => {
  it('gets every problem at once, with file and line, and nothing is written', async () => {
    const box = await sandbox();
    const cwd = await tempDir({
      'good.yaml': toYaml(configMap('good')),
      'annotation.yaml': toYaml(configMap('a', {}, annotated({ phse: 'apply' }))),
      'field.yaml': toYaml(deployment('web')).replace('image:', 'imagePullPolicey: Never\n          image:'),
      'kind.yaml': 'apiVersion: apps/v1\nkind: deployment\nmetadata: {name: web}',
      'namespace.yaml': 'apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\n  namespace: staging',
      'scope.yaml': 'apiVersion: v1\nkind: Namespace\nmetadata: {name: other}',
      'syntax.yaml': 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: [}',
      'type.yaml': toYaml(deployment('typed', { spec: { replicas: 'two' } })),
      'value.yaml':
        'apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec:\n  ports:\n    - port: 99999\n      targetPort: 80',
    });
    const proxy = await faultProxy();
    const args = ['deploy', box.namespace, box.context, '-f', '.', 'absent.yaml', '--output', 'json'];
    const run = exits(1, await davit(args, { cwd, env: proxy.env }));

    const expected = [
      /^absent\.yaml:undefined /,
      /^annotation\.yaml:6 unknown annotation davit\/phse/,
      /^field\.yaml:18 unknown field "spec\.template\.spec\.containers\[0\]\.imagePullPolicey"/,
      /^kind\.yaml:2 .*It has "kind: Deployment" in "apiVersion: apps\/v1"/,
      /^namespace\.yaml:5 its namespace is "staging", but this deploy targets/,
      /^scope\.yaml:2 .*is cluster-scoped.*--inventory/,
      /^syntax\.yaml:3 /,
      /^type\.yaml:6 "spec\.replicas" has to be a whole number, not a string/,
      /^value\.yaml:6 spec\.ports\[0\]\.port: .*between 1 and 65535/,
    ];
    const problems = run.result.errors.map(({ file, line, message }) => `${file.replace('./', '')}:${line} ${message}`);
    assert.equal(problems.length, expected.length, run.stderr);
    for (const [i, pattern] of expected.entries()) assert.match(problems[i], pattern);
    assert.doesNotMatch(run.stderr, STACK_TRACE);
    assert.deepEqual(
      proxy.requests.filter(({ write }) => write),
      [],
    );
  });

  it('deploys both of -f a -f b, and names both places of an object that is defined twice', async () => {
    const box = await sandbox();
    const cwd = await tempDir({
      'a.yaml': toYaml(configMap('a')),
      'b.yaml': toYaml(configMap('b')),
      'c.yaml': toYaml([configMap('c'), configMap('a', { key: 'other' })]),
    });
    const deploy = (...files) =>
      davit(['deploy', box.namespace, box.context, ...files.flatMap((file) => ['-f', file])], { cwd });
    exits(0, await deploy('a.yaml', 'b.yaml'));
    assert.match(
      exits(1, await deploy('a.yaml', 'c.yaml')).stderr,
      /c\.yaml:9 +ConfigMap\/a: it is also defined at a\.yaml:1/,
    );
    assert.deepEqual(await box.names('configmaps'), ['a', 'b', 'kube-root-ca.crt']);
  });

  it('reports a missing namespace, an unknown context and an unreachable cluster beside the problems of the files', async () => {
    const { namespace, context } = await sandbox({ create: false });
    const listener = createServer().listen(0, '127.0.0.1');
    await once(listener, 'listening');
    const server = `https://127.0.0.1:${listener.address().port}`;
    listener.close();
    const nowhere = await writeKubeconfig({ cluster: { server }, user: { token: 'unused' } });

    const cases = [
      [[namespace, context], new RegExp(`namespace "${namespace}" does not exist`)],
      [[namespace, 'nonesuch'], new RegExp(`"nonesuch".*${context}`)],
      [[namespace, context, '--kubeconfig', nowhere], /127\.0\.0\.1.*refused/i],
    ];
    for (const [args, cause] of cases) {
      const { stderr } = exits(1, await davit(['deploy', ...args, '-f', '-'], { input: 'kind: [' }));
      assert.match(stderr, cause);
      assert.match(stderr, /<stdin>:1/);
      assert.doesNotMatch(stderr, STACK_TRACE);
    }
  });

  it('refuses flags that contradict each other or the input', async () => {
    const box = await sandbox();
    const check = taskPod('check', 'true', { metadata: annotated({ phase: 'postdeploy' }) });
    const cases = [
      [['--no-verify-result'], /postdeploy object waits for the rollout/],
      [['--selector', 'app=web'], /do not match the selector app=web/],
      [['--selector', 'app=web', '--selector-as-filter'], /Every object of the input is filtered out/],
      [['--selector', 'app!=web'], /selector "app!=web" is not valid/],
      [['--prune-early', '--rollback-on-failure'], /cannot restore/],
      [['--protected-namespaces', 'other', box.namespace], /is protected from pruning/],
      [['--global-timeout', '500ms'], /Expected a duration/],
      [['--no-prnue'], /Did you mean --no-prune/],
    ];
    for (const [flags, message] of cases) assert.match(exits(1, await box.deploy(check, ...flags)).stderr, message);
    assert.deepEqual(await box.names('pods'), []);
  });

  it('refuses a migration that needs what a later phase writes', async () => {
    const box = await sandbox();
    const account = {
      apiVersion: 'v1',
      kind: 'ServiceAccount',
      metadata: { name: 'late', ...annotated({ phase: 'apply' }) },
    };
    const run = exits(
      1,
      await box.deploy([account, taskPod('migrate', 'true', { pod: { serviceAccountName: 'late' } })]),
    );
    assert.match(run.result.errors[0].message, /ServiceAccount\/late is written after it/);
  });

  it('says how to change a field that is immutable', async () => {
    const box = await sandbox();
    const frozen = (value) => ({ ...configMap('frozen', { value }), immutable: true });
    exits(0, await box.deploy(frozen('1')));
    assert.match(exits(1, await box.deploy(frozen('2'))).stderr, /<stdin>:6 .*immutable.*data\.value.*a new name/);
  });

  it('does not advise losing data to get past an immutable field', async () => {
    const box = await sandbox();
    const set = (mode, serviceName) => [
      { ...claim('data'), spec: { ...claim('data').spec, accessModes: [mode] } },
      { ...deployment('db', { spec: { replicas: 0, serviceName } }), kind: 'StatefulSet' },
    ];
    await box.apply(set('ReadWriteOnce', 'a'));
    const [onClaim, onSet] = exits(1, await box.deploy(set('ReadWriteMany', 'b'))).result.errors;
    assert.match(onClaim.message, /^[^\n]*immutable[^\n]*another name, which starts empty\.$/);
    assert.match(onSet.message, /--cascade=orphan/);
  });
});
