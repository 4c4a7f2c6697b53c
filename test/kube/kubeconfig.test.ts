import assert from 'node:assert/strict';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { chooseProxy } from '../../src/kube/config/proxy.js';
import { connect } from '../../src/kube/connect.js';
import { tempDir } from '../support/cleanup.js';
import { kubeconfigText } from '../support/kubeconfig.js';

const server = 'https://127.0.0.1:1';
const pem = '-----BEGIN CERTIFICATE-----\nMARKER\n-----END CERTIFICATE-----\n';
const config = (cluster = {}, user = {}) => kubeconfigText({ context: 'c', cluster: { server, ...cluster }, user });

describe('kubeconfig', () => {
  it('prefers the option to KUBECONFIG, and that to the home directory', async () => {
    const named = (context) => kubeconfigText({ context, cluster: { server } });
    const HOME = await tempDir({
      '.kube/config': named('home'),
      env: named('env'),
      'an:option': Buffer.from(`\ufeff${named('option')}`, 'utf16le'),
    });
    const KUBECONFIG = join(HOME, 'env');
    assert.equal((await connect({ env: { HOME } })).context, 'home');
    assert.equal((await connect({ env: { HOME, KUBECONFIG } })).context, 'env');
    assert.equal((await connect({ env: { HOME, KUBECONFIG }, kubeconfig: join(HOME, 'an:option') })).context, 'option');
  });

  it('has no default server, and says what is missing', async () => {
    const HOME = await tempDir();
    await assert.rejects(
      connect({ env: { HOME }, context: 'c' }),
      /No kubeconfig with the context "c" was found at .*\.kube/,
    );
    await assert.rejects(
      connect({ env: {}, kubeconfig: join(HOME, 'gone') }),
      /gone {2}this kubeconfig does not exist/,
    );
    await assert.rejects(connect({ env: { KUBECONFIG: HOME } }), /cannot be read \(EISDIR\)/);
    const text = config({}, { token: 'MARKER' });
    for (const KUBECONFIG of [text, btoa(text), '{"users":[]}']) {
      await assert.rejects(connect({ env: { KUBECONFIG } }), /^DavitError: KUBECONFIG .* not its content/);
    }
  });

  const exec = { apiVersion: 'client.authentication.k8s.io/v1', command: 'true' };
  const mistakes = [
    ['users:\n- name: u\n  user:\n    token: MARKER: x\n', /config:4 {2}.*invalid YAML/],
    ['users:\n- name: u\n  user:\n\ttoken: MARKER\n', /config:4 {2}.*tab is used for indentation/],
    ['users: [{name: u, user: {token: "MARKER}}]', /config:1 {2}.*invalid YAML/],
    ['users: [{name: u, user: {token: *MARKER}}]', /alias/],
    ['MARKER', /config:1 {2}.*must be a mapping/],
    ['kind: Config\nusers: MARKER', /config:2 {2}users must be a list/],
    ['users:\n- name: u\n- name: u', /config:3 {2}user "u": this file defines it twice/],
    ['contexts: [{name: b}, {name: a}]', /Context "c" was not found in .*config\. Known contexts: a, b\.$/],
    ['contexts: [{name: c, context: {cluster: k}}]', /context "c": its cluster "k" is not defined/],
    [config().replace('user: test', 'user: typo'), /its user "typo" is not defined/],
    [config({ server: 'MARKER:6443' }), /cluster "test": server must be a URL/],
    [config({ 'proxy-url': 'ftp://u:MARKER@127.0.0.1' }), /proxy-url must be/],
    [config({ 'certificate-authority': 'gone' }), /certificate-authority names cannot be read \(ENOENT\)/],
    [config({ 'certificate-authority-data': pem }), /must be PEM text in base64/],
    [config({ 'certificate-authority': 'a', 'certificate-authority-data': btoa(pem) }), /has both/],
    [config({ 'certificate-authority-data': btoa(pem), 'insecure-skip-tls-verify': true }), /Remove one/],
    [config({}, { 'client-certificate-data': btoa(pem) }), /needs client-key/],
    [config({}, { tokenFile: 'MARKER' }), /tokenFile names cannot be read/],
    [config({}, { token: 'MARKER\nMARKER' }), /line break/],
    [config({}, { token: 'MARKER', username: 'u' }), /both a token and a username/],
    [config({}, { 'as-groups': ['g'] }), /need a user to impersonate/],
    [config({}, { as: 'u\n' }), /line break/],
    [config({}, { exec, 'auth-provider': { name: 'oidc' } }), /both exec and auth-provider/],
    [config({}, { exec: { ...exec, command: '' } }), /exec needs a command/],
    [config({}, { exec: { ...exec, apiVersion: `${exec.apiVersion}alpha1` } }), /exec\.apiVersion must be/],
    [config({}, { exec: { ...exec, env: [{ value: 'MARKER' }] } }), /exec\.env needs a name/],
    [config({}, { exec: { ...exec, interactiveMode: 'Often' } }), /interactiveMode must be/],
  ];
  for (const [text, expected] of mistakes) {
    it(`reports ${expected} and quotes nothing`, async () => {
      const kubeconfig = join(await tempDir({ config: text }), 'config');
      await assert.rejects(connect({ kubeconfig, context: 'c', env: {} }), (error) => {
        assert.equal(error.name, 'DavitError');
        assert.match(error.message, expected);
        assert.doesNotMatch(inspect(error), /MARKER/);
        return true;
      });
    });
  }
});

describe('choosing a proxy', () => {
  const chosen = (url, env, fields = {}) => chooseProxy(new URL(url), { label: '', file: '', fields }, env)?.host;

  it('takes proxy-url first, then the variable for the scheme, upper case first', () => {
    const env = { HTTPS_PROXY: 'upper:1', https_proxy: 'lower:1', http_proxy: 'http://plain:1' };
    assert.equal(chosen('https://localhost', { ...env, NO_PROXY: '*' }, { 'proxy-url': 'socks5://own:1' }), 'own:1');
    assert.equal(chosen('https://a.test', env), 'upper:1');
    assert.equal(chosen('https://a.test', { ...env, HTTPS_PROXY: '' }), 'lower:1');
    assert.equal(chosen('http://a.test', env), 'plain:1');
    assert.equal(chosen('https://a.test', { HTTP_PROXY: 'plain:1' }), undefined);
  });

  const rules = [
    ['', ['localhost', '127.9.9.9', '[::1]'], ['a.test', '10.0.0.1']],
    ['*', ['a.test', '10.0.0.1'], []],
    ['x, A.test ', ['a.test', 'b.a.test:8'], ['ba.test', 'test']],
    ['.a.test', ['b.a.test'], ['a.test']],
    ['*.a.test', ['b.a.test'], ['a.test']],
    ['a.test:443', ['a.test'], ['a.test:6443']],
    ['10.0.0.0/8,fd00::/8', ['10.1.2.3:6443', '[fd00::1]'], ['11.0.0.1', '10.test']],
    ['10.0.0.1:6443,[fd00::1]:443,fd00:0::2', ['10.0.0.1:6443', '[fd00::1]', '[fd00::2]'], ['10.0.0.1', '[fd00::1]:1']],
    ['0.1,10.0.0.0/99,a/8,:443', [], ['10.0.0.1', 'a.test']],
  ];
  for (const [NO_PROXY, direct, proxied] of rules) {
    it(`follows NO_PROXY=${NO_PROXY}`, () => {
      const isDirect = (host) => !chosen(`https://${host}`, { HTTPS_PROXY: 'proxy:1', NO_PROXY });
      assert.deepEqual([...direct, ...proxied].filter(isDirect), direct);
    });
  }
});
