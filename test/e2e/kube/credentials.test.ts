import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFile, writeFile } from 'node:fs/promises';
import { createServer } from 'node:https';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { inspect } from 'node:util';
import FakeTimers from '@sinonjs/fake-timers';
import { account } from '../../support/account.js';
import { selfSigned } from '../../support/certificate.js';
import { afterTest, tempDir } from '../../support/cleanup.js';
import { adminEntries, writeKubeconfig } from '../../support/kubeconfig.js';
import { faultProxy, inTurn } from '../../support/proxy.js';
import { sandbox } from '../../support/sandbox.js';
import { connected, failureOf, whoAmI } from './support.js';

const V1 = 'client.authentication.k8s.io/v1';
const PLUGIN = `cd "$(dirname "$0")"; echo "$KUBERNETES_EXEC_INFO" >> calls; sleep 0.1; cat answer.json`;

async function connectedAs(user, files = {}, cluster = undefined) {
  const kubeconfig = await writeKubeconfig({ cluster: cluster ?? (await adminEntries()).cluster, user }, files);
  return { cluster: await connected({ kubeconfig }), beside: (name) => join(dirname(kubeconfig), name) };
}

/** A user whose plugin prints whichever status was last given to `answer`. */
async function withPlugin(status, { script = PLUGIN, server = undefined, ...exec } = {}) {
  const dir = await tempDir({ 'plugin.sh': script, calls: '' });
  const answer = (given) =>
    writeFile(join(dir, 'answer.json'), JSON.stringify({ apiVersion: V1, kind: 'ExecCredential', status: given }));
  await answer(status);
  const user = {
    exec: { apiVersion: V1, command: 'sh', args: [join(dir, 'plugin.sh')], interactiveMode: 'Never', ...exec },
  };
  const calls = async () =>
    (await readFile(join(dir, 'calls'), 'utf8'))
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  return { ...(await connectedAs(user, {}, server)), answer, calls };
}

async function twoAccounts() {
  const box = await sandbox();
  return Promise.all([account(box, []), account(box, [])]);
}

const tenAtOnce = (cluster) => Promise.all(Array.from({ length: 10 }, () => whoAmI(cluster)));

describe('credentials', () => {
  it('runs a plugin only when needed, once for many requests, and again on expiry and on 401', async () => {
    const [[first, second], proxy] = await Promise.all([twoAccounts(), faultProxy()]);
    const clock = FakeTimers.install({ now: Date.now(), toFake: ['Date'] });
    afterTest(() => void clock.uninstall());
    const expiry = Date.now() + 3_600_000;
    const status = { token: first.token, expirationTimestamp: new Date(expiry).toISOString() };
    const { cluster, answer, calls } = await withPlugin(status, { server: proxy.cluster });
    assert.deepEqual(await calls(), []);
    assert.equal((await tenAtOnce(cluster))[9].username, first.username);
    assert.deepEqual(await calls(), [{ kind: 'ExecCredential', apiVersion: V1, spec: { interactive: false } }]);

    await answer({ token: second.token });
    clock.setSystemTime(expiry - 1);
    assert.equal((await whoAmI(cluster)).username, first.username);
    clock.setSystemTime(expiry);
    assert.equal((await whoAmI(cluster)).username, second.username);
    const before = (await calls()).length;

    await answer({ token: first.token });
    proxy.decide = ({ headers }) => (headers.authorization.includes(second.token) ? { status: 401 } : undefined);
    assert.equal((await tenAtOnce(cluster))[9].username, first.username);
    assert.equal((await calls()).length, before + 1);
    assert.deepEqual(cluster.credentials, [first.token, second.token]);
  });

  it('takes a certificate from a plugin, and tells it about the cluster', async function () {
    const admin = await adminEntries();
    if (!admin.user['client-key-data']) this.skip();
    const status = {
      clientCertificateData: atob(admin.user['client-certificate-data']),
      clientKeyData: atob(admin.user['client-key-data']),
    };
    const extensions = [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'shop' } }];
    const { cluster, calls, answer } = await withPlugin(
      { token: 'not-a-real-token' },
      { provideClusterInfo: true, server: { ...admin.cluster, extensions } },
    );
    await assert.rejects(whoAmI(cluster), { status: 401 });
    await answer(status);
    assert.equal((await whoAmI(cluster)).username, (await whoAmI(await connected())).username);
    assert.deepEqual((await calls())[0].spec.cluster, { ...admin.cluster, config: { audience: 'shop' } });
  });

  it("takes a plugin's answer in YAML", async () => {
    const { token, username } = await account(await sandbox(), []);
    const script = `printf 'apiVersion: ${V1}\\nkind: ExecCredential\\nstatus:\\n  token: ${token}\\n'`;
    assert.equal((await whoAmI((await withPlugin({}, { script })).cluster)).username, username);
  });

  const failures = [
    [
      'is missing',
      { command: './nowhere', installHint: 'Get it from the wiki.' },
      /"\.\/nowhere" is not installed\. Get it from the wiki\./,
    ],
    [
      'fails',
      {
        script: 'echo MARKER; echo "session expired, $API_TOKEN" >&2; exit 3',
        env: [{ name: 'API_TOKEN', value: 'MARKER' }],
      },
      /failed \(exit code 3\): session expired, \*\*\*/,
    ],
    [
      'traces a token as it fails',
      { script: 'echo "+ curl -H Bearer MARKERMARKER" >&2; exit 1' },
      /curl -H Bearer \*\*\*/,
    ],
    ['prints a bare token', { script: 'echo MARKER' }, /something other than an ExecCredential/],
    ['answers in another version', { apiVersion: `${V1}beta1` }, /did not return an ExecCredential of .*v1beta1/],
    ['gives nothing', { script: `echo '{"apiVersion":"${V1}","status":{}}'` }, /neither a token nor a certificate/],
  ];
  for (const [what, exec, expected] of failures) {
    it(`explains a plugin that ${what}, and shows no credential`, async () => {
      const { cluster } = await withPlugin({ token: 'MARKER' }, { ...exec, server: { server: 'https://127.0.0.1:1' } });
      const error = await failureOf(cluster.discover());
      assert.match(error.message, /kubeconfig:\d+ {2}user "test": its credential plugin/);
      assert.match(error.message, expected);
      assert.doesNotMatch(inspect(error), /MARKER/);
    });
  }

  it('reads a tokenFile beside the kubeconfig, and again once it is rotated', async () => {
    const [[first, second], proxy] = await Promise.all([twoAccounts(), faultProxy()]);
    const { cluster, beside } = await connectedAs({ tokenFile: 'token' }, { token: `${first.token}\n` }, proxy.cluster);
    assert.equal((await whoAmI(cluster)).username, first.username);
    await writeFile(beside('token'), second.token);
    proxy.decide = inTurn(() => true, { status: 401 });
    assert.equal((await whoAmI(cluster)).username, second.username);
  });

  it("uses a pod's service account, but never in place of a context that was named", async () => {
    const box = await sandbox();
    const [{ token, username }, proxy] = await Promise.all([account(box, []), faultProxy()]);
    const serviceAccountDir = await tempDir({
      token,
      namespace: 'shop',
      'ca.crt': atob(proxy.cluster['certificate-authority-data']),
    });
    const env = {
      HOME: await tempDir(),
      KUBERNETES_SERVICE_HOST: '127.0.0.1',
      KUBERNETES_SERVICE_PORT: `${proxy.port}`,
    };
    for (const context of ['in-cluster', undefined]) {
      const cluster = await connected({ context, env, serviceAccountDir });
      assert.deepEqual([cluster.context, cluster.defaultNamespace], ['in-cluster', 'shop']);
      assert.equal((await whoAmI(cluster)).username, username);
    }
    await assert.rejects(connected({ context: 'production', env, serviceAccountDir }), /name the context "in-cluster"/);
  });

  it('impersonates a user with groups, a UID and extras', async () => {
    const admin = await adminEntries();
    const extra = { 'example.com/scopes': ['read', 'write'] };
    const as = { as: 'zoë', 'as-uid': '7', 'as-groups': ['a, b', 'c'], 'as-user-extra': extra };
    const { cluster } = await connectedAs({ ...admin.user, ...as });
    const groups = ['a, b', 'c', 'system:authenticated'];
    assert.deepEqual(await whoAmI(cluster), { username: 'zoë', uid: '7', groups, extra });
  });

  it("uses an auth-provider's token, and runs its command when it has none", async () => {
    const { token, username } = await account(await sandbox(), []);
    const dir = await tempDir({ answer: JSON.stringify({ credential: { token, expiry: '2999-01-01T00:00:00Z' } }) });
    const command = {
      'cmd-path': 'cat',
      'cmd-args': join(dir, 'answer'),
      'token-key': '{.credential.token}',
      'expiry-key': '{.credential.expiry}',
    };
    for (const [name, config] of [
      ['oidc', { 'id-token': token }],
      ['azure', { 'access-token': token }],
      ['gcp', command],
    ]) {
      const { cluster } = await connectedAs({ 'auth-provider': { name, config } });
      assert.equal((await whoAmI(cluster)).username, username);
    }
    const { cluster } = await connectedAs({ 'auth-provider': { name: 'oidc', config: {} } });
    await assert.rejects(whoAmI(cluster), /oidc auth-provider has no valid token/);
  });

  it('refreshes an OIDC token with the client secret, trusting the named authority', async () => {
    const [{ token, username }, own] = await Promise.all([
      account(await sandbox(), []),
      selfSigned(await tempDir(), 'idp'),
    ]);
    const grants = [];
    const issuer = createServer(own, async (request, response) => {
      if (request.method === 'GET') return response.end(JSON.stringify({ token_endpoint: `${url}/token` }));
      grants.push(await text(request));
      if (request.headers.authorization === `Basic ${btoa('app:MARKER')}`)
        response.end(JSON.stringify({ id_token: token }));
      else response.writeHead(400).end('{"error":"invalid_client"}');
    });
    await once(issuer.listen(0, '127.0.0.1'), 'listening');
    afterTest(() => issuer.close());
    const url = `https://127.0.0.1:${issuer.address().port}`;
    const config = {
      'idp-issuer-url': url,
      'idp-certificate-authority': own.certFile,
      'client-id': 'app',
      'refresh-token': 'again',
    };
    const as = async (secret) =>
      whoAmI(
        (await connectedAs({ 'auth-provider': { name: 'oidc', config: { ...config, 'client-secret': secret } } }))
          .cluster,
      );

    assert.equal((await as('MARKER')).username, username);
    assert.deepEqual(grants, ['grant_type=refresh_token&refresh_token=again']);
    await assert.rejects(as('wrong'), /issuer responded with 400 invalid_client/);
  });

  it('sends a user name and password, and masks a credential that the server echoes', async () => {
    const proxy = await faultProxy();
    const { cluster } = await connectedAs({ username: 'ci', password: 'MARKER' }, {}, proxy.cluster);
    proxy.decide = ({ headers }) => ({
      status: proxy.requests.length > 1 ? 400 : 500,
      body: `bad ${headers.authorization} MARKER`,
    });
    await assert.rejects(cluster.query('/version'), {
      message: 'the server responded with 400 Bad Request: bad Basic *** ***',
    });
    assert.equal(proxy.requests[0].headers.authorization, `Basic ${btoa('ci:MARKER')}`);
    assert.match(cluster.notices[0].message, /bad Basic \*\*\* \*\*\*/);
  });
});
