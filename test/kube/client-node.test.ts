import assert from 'node:assert/strict';
import { KubeConfig } from '@kubernetes/client-node';
import { loadTarget } from '../../src/kube/config/target.js';
import { kubeconfigText } from '../support/kubeconfig.js';

const server = 'https://127.0.0.1:1';
const pem = '-----BEGIN CERTIFICATE-----\nMARKER\n-----END CERTIFICATE-----\n';
const exec = { apiVersion: 'client.authentication.k8s.io/v1', command: 'login', env: [{ name: 'A', value: 'b' }] };
const setFields = ({ fields }) => Object.fromEntries(Object.entries(fields).filter(([, value]) => value));
const targetOf = (kubeconfig, context = 'c') => loadTarget({ kubeconfig, context }, {});

function withUser(user) {
  const config = new KubeConfig();
  config.loadFromOptions({
    clusters: [{ name: 'k', server }],
    users: [{ name: 'u', ...user }],
    contexts: [{ name: 'c', cluster: 'k', user: 'u' }],
  });
  return config;
}

describe("client-node's KubeConfig", () => {
  for (const [cluster, user] of [
    [
      { 'certificate-authority-data': btoa(pem), 'tls-server-name': 'api' },
      { token: 't', as: 'jane' },
    ],
    [
      { 'insecure-skip-tls-verify': true, 'proxy-url': 'socks5://127.0.0.1:2' },
      { username: 'a', password: 'b' },
    ],
    [{}, { 'client-certificate-data': 'YQ==', 'client-key-data': 'Yg==' }],
    [{}, { 'client-certificate': '/a.crt', 'client-key': '/a.key' }],
    [{}, { exec }],
    [{}, { 'auth-provider': { name: 'oidc', config: { 'id-token': 't' } } }],
  ]) {
    it(`gives back ${Object.keys({ ...cluster, ...user }).join(', ')}`, async () => {
      const config = new KubeConfig();
      config.loadFromString(kubeconfigText({ context: 'c', cluster: { server, ...cluster }, user, namespace: 'shop' }));
      const target = await targetOf(config);
      assert.deepEqual(
        [setFields(target.cluster), setFields(target.user), target.namespace],
        [{ server, ...cluster }, user, 'shop'],
      );
    });
  }

  const tokenFile = { name: 'tokenFile', config: { tokenFile: '/token' } };
  for (const [name, user, expected] of [
    ['the token file of loadFromCluster', { authProvider: tokenFile }, { tokenFile: '/token' }],
    ['a token before a token file', { token: 't', authProvider: tokenFile }, { token: 't' }],
    ['a plugin under authProvider', { authProvider: { name: 'exec', config: { exec } } }, { exec }],
    ['a file before data', { certFile: '/a.crt', certData: 'YQ==' }, { 'client-certificate': '/a.crt' }],
    ['fields that are nested under "user"', { user: { token: 't' } }, { token: 't' }],
  ]) {
    it(`takes ${name}`, async () => assert.deepEqual(setFields((await targetOf(withUser(user))).user), expected));
  }

  it('is not changed when a token is refreshed', async () => {
    const config = withUser({ authProvider: { name: 'oidc', config: { 'id-token': 'old' } } });
    (await targetOf(config)).user.fields['auth-provider'].config['id-token'] = 'new';
    assert.equal(config.users[0].authProvider.config['id-token'], 'old');
  });

  it('names its contexts if the given one is missing', async () => {
    await assert.rejects(
      targetOf(withUser({}), 'other'),
      /"other" was not found in <KubeConfig>\. Known contexts: c\./,
    );
    const empty = new KubeConfig();
    empty.loadFromOptions({});
    await assert.rejects(targetOf(empty), /No kubeconfig with the context "c"/);
  });

  it('is refused with an authenticator that davit would not call', async () => {
    const config = withUser({});
    config.addAuthenticator({ isAuthProvider: () => true, applyAuthentication: async () => {} });
    await assert.rejects(targetOf(config), /addAuthenticator/);
  });
});
