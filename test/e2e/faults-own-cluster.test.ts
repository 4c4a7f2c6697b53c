// Faults of the cluster itself, which would disturb every other test on a shared one.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import { execa } from 'execa';
import { CLUSTER_SCRIPT, localCluster } from '../cluster/provider.js';
import { exits, startDavit } from '../support/davit.js';
import { configMap, deployment } from '../support/objects.js';
import { kubectl, toYaml } from '../support/sandbox.js';
import { until } from '../support/until.js';

async function freePort() {
  const listener = createServer().listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const { port } = listener.address();
  await once(listener.close(), 'close');
  return `${port}`;
}

(process.env.TEST_PROVIDER === 'local' ? describe : describe.skip)('a cluster that is really in trouble', () => {
  let cluster;
  before(async () => {
    cluster = await localCluster(await freePort());
  });
  after(() => cluster?.stop());

  const own = (args, manifests = []) => kubectl(args, { env: cluster.env, input: toYaml(manifests) });
  const deploy = (manifests) =>
    startDavit(['deploy', 'default', 'local', '-f', '-', '--protected-namespaces=', '--output', 'json'], {
      env: cluster.env,
      input: toYaml(manifests),
    });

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
});
