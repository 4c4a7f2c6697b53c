import assert from 'node:assert/strict';
import { TYPES } from '../../../src/model/resource-type.js';
import { exits } from '../../support/davit.js';
import { writeKubeconfig } from '../../support/kubeconfig.js';
import { configMap, taskPod } from '../../support/objects.js';
import { faultProxy, inTurn } from '../../support/proxy.js';
import { kubectl, sandbox } from '../../support/sandbox.js';
import { connected, failureOf, proxied, scratch } from './support.js';

const urlOf = ({ path, query }) => `${path}?${new URLSearchParams(query)}`;
const tokensAt = ({ requests }) => [...new Set(requests.map(({ headers }) => headers.authorization))];

/** One proxy that redirects everything to another, which has another host name. */
async function redirecting({ trusted }) {
  const behind = await faultProxy({ prefix: '/moved' });
  const front = await faultProxy({
    decide: (request) => ({ status: 307, location: `https://localhost:${behind.port}/moved${urlOf(request)}` }),
  });
  const authorities = (trusted ? [front, behind] : [front]).map(({ cluster }) => cluster['certificate-authority-data']);
  const cluster = { ...front.cluster, 'certificate-authority-data': btoa(authorities.map(atob).join('')) };
  return { behind, kubeconfig: await writeKubeconfig({ cluster, user: behind.user }) };
}

describe('a redirect', () => {
  it("takes a deploy's reads, writes, watches and logs to another host, with the token that kubectl sends", async () => {
    const [box, { behind, kubeconfig }] = await Promise.all([sandbox(), redirecting({ trusted: true })]);
    const env = { KUBECONFIG: kubeconfig };
    await kubectl(['get', '--raw', '/version'], { env });
    const kubectlTokens = tokensAt(behind);
    behind.requests.length = 0;

    const manifests = [configMap('settings', { a: 'b' }), taskPod('migrate', 'echo migrated')];
    assert.match(exits(0, await box.start('deploy', manifests, [], { env }).done).stderr, /migrated/);
    assert.deepEqual((await box.get('configmap/settings')).data, { a: 'b' });
    assert.deepEqual(await box.names('leases'), []);
    assert.ok(behind.requests.some(({ query, status }) => query.watch && status === 200));
    assert.deepEqual(tokensAt(behind), kubectlTokens);
  });

  it("sends nothing to a host that the cluster's certificate authority does not vouch for", async () => {
    const { behind, kubeconfig } = await redirecting({ trusted: false });
    const { message } = await failureOf((await connected({ kubeconfig })).query('/version'));
    assert.match(message, /redirected to https:\/\/localhost:\d+: .*certificate/);
    assert.deepEqual(behind.requests, []);
  });

  for (const http1 of [false, true]) {
    it(`to a relative location keeps the method, the body and the connection, over HTTP/${http1 ? 1.1 : 2}`, async () => {
      const { map } = await scratch();
      const { proxy, cluster } = await proxied({ http1 });
      // A slow first handshake makes davit open spare connections.
      const connections = proxy.connections();
      proxy.decide = ({ query }) => (query.moved ? undefined : { status: 308, location: '?moved=yes' });
      assert.deepEqual((await cluster.create(TYPES.configMap, map('a', { b: 'c' }))).data, { b: 'c' });
      assert.deepEqual(
        proxy.requests.map(({ method, status }) => [method, status]),
        [
          ['POST', undefined],
          ['POST', 201],
        ],
      );
      assert.equal(proxy.connections(), connections);
    });
  }

  it('is explained, and not followed, if it would lose a write, leave TLS or never end', async () => {
    const { map } = await scratch();
    const { proxy, cluster } = await proxied();
    const CASES = [
      [
        { status: 302, location: '/login?state=private' },
        /302 Found, to https:\/\/127.0.0.1:\d+\/login\. .*only 307 and 308/,
      ],
      [{ status: 307, location: `http://127.0.0.1:${proxy.port}/` }, /not encrypted/],
      [{ status: 307, location: 'ftp://127.0.0.1/' }, /no valid Location/],
      [{ status: 307 }, /no valid Location/],
    ];
    for (const [action, expected] of CASES) {
      proxy.decide = inTurn(() => true, action);
      await assert.rejects(cluster.create(TYPES.configMap, map('a')), expected);
    }
    assert.equal(proxy.requests.length, CASES.length);

    proxy.decide = ({ path }) => ({ status: 307, location: path });
    await assert.rejects(cluster.query('/version'), /redirected 10 times/);
    assert.equal(proxy.requests.length, CASES.length + 10);
  });
});
