import assert from 'node:assert/strict';
import { join } from 'node:path';
import { KubeConfig, NetworkingV1Api, V1ConfigMap } from '@kubernetes/client-node';
import { deploy, diff, watch } from '../../src/index.js';
import { account, rule } from '../support/account.js';
import { tempDir } from '../support/cleanup.js';
import { adminEntries, kubeconfigText } from '../support/kubeconfig.js';
import { configMap } from '../support/objects.js';
import { sandbox, toYaml } from '../support/sandbox.js';

async function adminConfig() {
  const config = new KubeConfig();
  config.loadFromString(kubeconfigText(await adminEntries()));
  return config;
}

function succeeded(result) {
  assert.deepEqual([result.status, result.errors], ['success', []]);
  return result;
}

describe("the library's inputs in memory", () => {
  it('deploys models, literals and texts beside files, and keeps what client-node renames', async () => {
    const { namespace, context, kubectl } = await sandbox();
    const ingress = async () => JSON.parse(await kubectl('get', 'networkpolicy/db', '-o', 'json')).spec.ingress;
    const from = [{ podSelector: { matchLabels: { app: 'web' } } }];
    const policy = {
      apiVersion: 'networking.k8s.io/v1',
      kind: 'NetworkPolicy',
      metadata: { name: 'db' },
      spec: { podSelector: {}, ingress: [{ _from: from }] },
    };
    const kubeconfig = await adminConfig();
    const options = {
      ...{ namespace, context, kubeconfig },
      filenames: [await tempDir({ 'set.yaml': toYaml(configMap('file')) })],
      manifests: [Object.assign(new V1ConfigMap(), configMap('model')), toYaml(configMap('text')), policy],
    };
    assert.equal(succeeded(await deploy(options)).resources.length, 4);
    assert.deepEqual(await ingress(), [{ from }]);
    assert.deepEqual(policy.metadata, { name: 'db' });
    assert(succeeded(await diff(options)).resources.every(({ action }) => action === 'unchanged'));
    succeeded(await watch(options));

    const read = await kubeconfig.makeApiClient(NetworkingV1Api).readNamespacedNetworkPolicy({ namespace, name: 'db' });
    succeeded(await deploy({ namespace, context, manifests: [read], prune: false }));
    assert.deepEqual(await ingress(), [{ from }]);
  });

  it('names the item that the server rejects, and writes nothing', async () => {
    const { namespace, context, get } = await sandbox();
    const { errors } = await deploy({
      namespace,
      context,
      manifests: [configMap('a'), { ...configMap('b'), dta: {} }],
    });
    assert.deepEqual(
      errors.map(({ file }) => file),
      ['manifests[1]'],
    );
    assert.equal(await get('configmap/a'), undefined);
  });

  it('acts as the user of loadFromCluster, of an exec plugin, and of impersonation', async () => {
    const box = await sandbox();
    const { token, username } = await account(box, [rule('get list', 'configmaps')]);
    const { cluster } = await adminEntries();
    const mount = 'var/run/secrets/kubernetes.io/serviceaccount';
    const ca = atob(cluster['certificate-authority-data']);
    const root = await tempDir({ [join(mount, 'token')]: token, [join(mount, 'ca.crt')]: ca });
    const inCluster = new KubeConfig();
    inCluster.loadFromCluster(root);
    // It takes the address from this process's environment.
    inCluster.clusters[0].server = cluster.server;

    const admin = await adminConfig();
    const withUser = (user) => {
      const config = new KubeConfig();
      config.loadFromClusterAndUser(admin.clusters[0], { ...user, name: 'test' });
      return config;
    };
    const apiVersion = 'client.authentication.k8s.io/v1';
    const credential = JSON.stringify({ apiVersion, kind: 'ExecCredential', status: { token } });
    const plugin = withUser({ exec: { apiVersion, command: 'echo', args: [credential], interactiveMode: 'Never' } });

    for (const kubeconfig of [inCluster, plugin, withUser({ ...admin.users[0], impersonateUser: username })]) {
      const options = { namespace: box.namespace, context: kubeconfig.currentContext, kubeconfig, prune: false };
      const { errors } = await deploy({ ...options, manifests: [configMap('a')] });
      assert.match(
        errors.map(({ message }) => message).join('\n'),
        /This account lacks permissions[\s\S]*verbs: \["create"\]$/,
      );
    }
    assert.equal(await box.get('configmap/a'), undefined);
  });

  it('refuses a KubeConfig with kubectl or with no context, and an object that is not one', async () => {
    const { namespace, context, get } = await sandbox();
    const options = { namespace, context, kubeconfig: await adminConfig(), manifests: [configMap('a')] };
    for (const [change, pattern] of [
      [{ engine: 'kubectl' }, /kubectl cannot read a KubeConfig/],
      [{ context: undefined }, /The context is empty/],
      [{ kubeconfig: { clusters: [] } }, /"kubeconfig" must be a path, or a KubeConfig/],
      [{ manifests: configMap('a') }, /"manifests" must be an array/],
    ]) {
      assert.match((await deploy({ ...options, ...change })).errors[0].message, pattern);
    }
    assert.equal(await get('configmap/a'), undefined);
  });
});
