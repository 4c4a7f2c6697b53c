// What needs a second cluster: above all its own faults, which would disturb every other test on a shared one.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import { execa } from 'execa';
import { CLUSTER_SCRIPT, localCluster } from '../cluster/provider.js';
import { exits, startDavit } from '../support/davit.js';
import { annotated, configMap, container, deployment, job } from '../support/objects.js';
import { kubectl, toYaml } from '../support/sandbox.js';
import { until } from '../support/until.js';
import { deployToTwoClusters } from './two-clusters.js';

async function freePort() {
  const listener = createServer().listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const { port } = listener.address();
  await once(listener.close(), 'close');
  return `${port}`;
}

(process.env.TEST_PROVIDER === 'local' ? describe : describe.skip)('a cluster of its own', () => {
  let cluster;
  before(async () => {
    cluster = await localCluster(await freePort());
  });
  after(() => cluster?.stop());

  const own = (args, manifests = []) => kubectl(args, { env: cluster.env, input: toYaml(manifests) });
  const deploy = (manifests, namespace = 'default', ...flags) =>
    startDavit(['deploy', namespace, 'local', '-f', '-', '--protected-namespaces=', '--output', 'json', ...flags], {
      env: cluster.env,
      input: toYaml(manifests),
    });

  it('is the second wave of a deploy that fails there, and is run again', () => deployToTwoClusters(cluster));

  it('deploys, and says what it did not prune, while an aggregated API is down', async () => {
    const spec = { group: 'down.example.com', version: 'v1', groupPriorityMinimum: 100, versionPriority: 1 };
    const apiService = {
      apiVersion: 'apiregistration.k8s.io/v1',
      kind: 'APIService',
      metadata: { name: 'v1.down.example.com' },
      spec: { ...spec, service: { namespace: 'default', name: 'absent' }, insecureSkipTLSVerify: true },
    };
    await own(['create', '-f', '-'], apiService);
    await own(['wait', '--for=condition=Available=false', `apiservice/${apiService.metadata.name}`, '--timeout=120s']);
    // Discovery hears of it a moment later.
    await until(async () => {
      const { stderr } = exits(0, await deploy(configMap('settings')).done);
      return stderr.includes('The kinds of down.example.com/v1 are not pruned');
    });
    await own(['delete', 'apiservice', apiService.metadata.name]);
  });

  it('passes when the API server is killed for ten seconds in the middle of a rollout', async () => {
    await own(['apply', '-f', '-'], configMap('old'));
    const api = (verb) => execa(CLUSTER_SCRIPT, ['api', verb], { env: cluster.env });
    const run = deploy(deployment('web', { spec: { minReadySeconds: 10 } }));
    await run.printed(/Deployment\/web.*\d\/1/);
    await api('stop');
    await setTimeout(10_000);
    await api('start');

    assert.equal(exits(0, await run.done).resource('ConfigMap/old').action, 'pruned');
    assert.equal(await own(['get', 'deployment/web', '--output=jsonpath={.status.availableReplicas}']), '1');
    assert.equal(await own(['get', 'leases', '--output=name']), '');
  });

  describe('with one of three nodes cut off', () => {
    const LOST = /pod \S+ is on node node-3, which is not responding/;
    const spread = { maxSkew: 1, topologyKey: 'kubernetes.io/hostname', whenUnsatisfiable: 'DoNotSchedule' };
    const topologySpreadConstraints = [
      { ...spread, nodeTaintsPolicy: 'Honor', labelSelector: { matchLabels: { app: 'web' } } },
    ];
    const web = (options) =>
      deployment('web', { pod: { topologySpreadConstraints }, spec: { replicas: 3 }, ...options });
    const agent = (release, maxUnavailable) => ({
      ...deployment('agent', {
        release,
        spec: { replicas: undefined, updateStrategy: { rollingUpdate: { maxUnavailable } } },
      }),
      kind: 'DaemonSet',
    });
    const members = { ...web(), kind: 'StatefulSet' };

    before(async () => {
      const node = (...args) => execa(CLUSTER_SCRIPT, ['node', ...args], { env: cluster.env });
      await Promise.all([node('start', '2'), node('start', '3')]);
      for (const namespace of ['agents', 'shop', 'members']) await own(['create', 'namespace', namespace]);
      // A pod on every node shows that the scheduler knows them all.
      await own(['apply', '-n', 'agents', '-f', '-'], agent(1, 1));
      await own([
        'wait',
        '--for=jsonpath={.status.numberReady}=3',
        '--timeout=120s',
        '-n',
        'agents',
        'daemonset/agent',
      ]);
      for (const run of [deploy(web(), 'shop'), deploy(members, 'members')]) exits(0, await run.done);
      await node('stop', '3');
      const onNode = '--field-selector=spec.nodeName=node-3';
      await own(['wait', '--for=condition=Ready=false', '--timeout=200s', '-A', 'pods', onNode]);
    });

    it('names the node that blocks a DaemonSet, and passes once maxUnavailable lets the others go on', async () => {
      const blocked = deploy(agent(2, 1), 'agents');
      await blocked.printed(/the rollout cannot go on while pod \S+ is on node node-3/);
      blocked.kill('SIGINT');
      await blocked.done;

      const { verdict, message } = exits(0, await deploy(agent(2, 2), 'agents').done).resource('DaemonSet/agent');
      assert.equal(verdict, 'unverified');
      assert.match(message, LOST);
      const updated = await own(['get', 'pods', '-n', 'agents', '-l', 'release=2', '--output=jsonpath={..nodeName}']);
      assert.deepEqual(updated.split(' ').sort(), ['node', 'node-2']);
    });

    it('runs postdeploy past an old pod that cannot stop, and still fails a crash loop', async () => {
      const smoke = job('smoke', 'true', { metadata: annotated({ phase: 'postdeploy' }) });
      const good = exits(0, await deploy([web({ release: 2 }), smoke], 'shop', '--rollback-on-failure').done);
      assert.equal(good.resource('Job/smoke').verdict, 'ready');
      assert.match(good.stderr, LOST);

      const bad = deploy(web({ containers: container('web', 'exit 3') }), 'shop', '--failure-grace', '1s');
      assert.equal(exits(1, await bad.done).resource('Deployment/web').reason, 'CrashLoop');
    });

    it('passes an unchanged StatefulSet, naming the member that is missing', async () => {
      const { verdict, message } = exits(0, await deploy(members, 'members').done).resource('StatefulSet/web');
      assert.equal(verdict, 'unverified');
      assert.match(message, LOST);
    });
  });
});
