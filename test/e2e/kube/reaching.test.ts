import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import { connect, createServer } from 'node:net';
import { execa } from 'execa';
import { selfSigned } from '../../support/certificate.js';
import { afterTest, tempDir } from '../../support/cleanup.js';
import { writeKubeconfig } from '../../support/kubeconfig.js';
import { faultProxy } from '../../support/proxy.js';
import { connected, failureOf } from './support.js';

const timing = { firstContactMs: 100 };

async function listening(server) {
  const sockets = [];
  server.on('connection', (socket) => sockets.push(socket.on('error', () => {})));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterTest(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return server.address().port;
}

function relay(socket, port) {
  socket
    .on('error', () => {})
    .pipe(connect(port, '127.0.0.1').on('error', () => {}))
    .pipe(socket);
}

/** Leads every tunnel to `port`, whichever host it was asked for. */
function connectProxy(server, port, asked) {
  return server.on('connect', ({ url, headers }, socket) => {
    if (headers['proxy-authorization'] !== `Basic ${btoa('ci:p@ss-MARKER')}`)
      return socket.end('HTTP/1.1 407 Who\r\n\r\n');
    asked.push(url);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    relay(socket, port);
  });
}

function socksProxy(port, asked) {
  return createServer(async (socket) => {
    await once(socket, 'data');
    socket.write(Buffer.from([5, 2]));
    const [login] = await once(socket, 'data');
    socket.write(Buffer.from([1, login.includes('p@ss-MARKER') ? 0 : 1]));
    const [request] = await once(socket, 'data');
    asked.push(`${request.subarray(5, -2)}:${request.readUInt16BE(request.length - 2)}`);
    socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
    relay(socket, port);
  });
}

async function version(cluster, user, options = {}) {
  const kubeconfig = await writeKubeconfig({ cluster, user });
  return (await (await connected({ kubeconfig, timing, ...options })).query('/version')).major;
}

/** Runs a module with `cluster` connected, in a process of its own. */
function inProcess(kubeconfig, code, env = {}) {
  const source = JSON.stringify(new URL('../../../src/kube/connect.ts', import.meta.url));
  const script = `const cluster = await (await import(${source})).connect({});\n${code}`;
  const child = execa(process.execPath, ['--import=tsx', '--input-type=module', '--eval', script], {
    env: { KUBECONFIG: kubeconfig, ...env },
  });
  afterTest(() => void child.kill('SIGKILL'));
  return child;
}

describe('reaching the server', () => {
  it('keeps a path prefix, and makes no request until it is asked', async () => {
    const proxy = await faultProxy({ prefix: '/k8s/clusters/c-1' });
    const cluster = await connected({ kubeconfig: proxy.kubeconfig });
    await assert.rejects(
      connected({ kubeconfig: proxy.kubeconfig, context: 'typo' }),
      /Context "typo" was not found.*Known contexts: /,
    );
    assert.equal(proxy.connections(), 0);
    assert((await cluster.discover()).types.some(({ kind }) => kind === 'Pod'));
    assert.equal(await version({ ...proxy.cluster, server: `${proxy.cluster.server}/` }, proxy.user), '1');
  });

  it('verifies the certificate and its name, unless told not to', async () => {
    const { cluster, user, requests } = await faultProxy();
    const { server } = cluster;
    await assert.rejects(version({ server }, user), {
      name: 'UnreachableError',
      message: /self.signed.*certificate-authority/,
    });
    await assert.rejects(version({ ...cluster, 'tls-server-name': 'other.test' }, user), /other\.test.*altnames/);
    assert.deepEqual(requests, []);
    assert.equal(await version({ ...cluster, 'tls-server-name': 'api.davit.test' }, user), '1');
    assert.equal(await version({ server, 'insecure-skip-tls-verify': true }, user), '1');
  });

  it('says why a server cannot be reached at first contact', async () => {
    const proxy = await faultProxy();
    await assert.rejects(version(proxy.cluster, { token: 'not-a-real-token' }), {
      status: 401,
      message: /^The credentials of user "test" were rejected \(401 Unauthorized\) by the cluster of context/,
    });
    const mute = `https://127.0.0.1:${await listening(createServer())}`;
    await assert.rejects(
      version({ server: mute }, {}, { timing: { ...timing, connectMs: 200 } }),
      /no connection after 0.2s/,
    );
    const plain = await listening(createHttpServer((_request, response) => response.end('<html>')));
    await assert.rejects(version({ server: `https://127.0.0.1:${plain}` }, {}), /Cannot reach .*(TLS|SSL)/);
    await assert.rejects(version({ server: `http://127.0.0.1:${plain}` }, {}), /Cannot reach .*not JSON/);
    await proxy.close();
    await assert.rejects(version(proxy.cluster, proxy.user), /Cannot reach the cluster of context .*ECONNREFUSED/);
  });

  it('sends no credential without TLS', async () => {
    const port = await listening(
      createHttpServer(({ headers }, response) =>
        response.end(JSON.stringify({ major: headers.authorization ?? 'none' })),
      ),
    );
    assert.equal(await version({ server: `http://127.0.0.1:${port}` }, { token: 'MARKER' }), 'none');
  });

  it('goes through an HTTP or SOCKS proxy, which resolves the name', async () => {
    const { cluster, user, port } = await faultProxy();
    const asked = [];
    const http = `127.0.0.1:${await listening(connectProxy(createHttpServer(), port, asked))}`;
    const socks = `127.0.0.1:${await listening(socksProxy(port, asked))}`;
    const far = { ...cluster, server: 'https://api.davit.test' };
    assert.equal(await version({ ...far, 'proxy-url': `http://ci:p%40ss-MARKER@${http}` }, user), '1');
    assert.equal(await version({ ...far, 'proxy-url': `socks5://ci:p%40ss-MARKER@${socks}` }, user), '1');
    assert.equal(await version(far, user, { env: { HTTPS_PROXY: `ci:p%40ss-MARKER@${http}` } }), '1');
    assert.deepEqual(new Set(asked), new Set(['api.davit.test:443']));

    for (const [url, cause] of [
      [`http://ci:MARKER@${http}`, /responded with 407/],
      [`socks5://ci:MARKER@${socks}`, /Authentication failed/],
    ]) {
      const { message } = await failureOf(version({ ...far, 'proxy-url': url }, user));
      assert.match(message, cause);
      assert.doesNotMatch(message, /MARKER/);
    }
  });

  it('goes through an HTTPS proxy', async () => {
    const [{ cluster, user, port }, own] = await Promise.all([faultProxy(), selfSigned(await tempDir(), 'tunnel')]);
    const asked = [];
    const tunnel = await listening(connectProxy(createHttpsServer(own), port, asked));
    const kubeconfig = await writeKubeconfig({
      cluster: { ...cluster, 'proxy-url': `https://ci:p%40ss-MARKER@127.0.0.1:${tunnel}` },
      user,
    });
    const code = `console.log((await cluster.query('/version')).major); cluster.close();`;
    assert.equal((await inProcess(kubeconfig, code, { NODE_EXTRA_CA_CERTS: own.certFile })).stdout, '1');
    assert.equal(asked[0], `127.0.0.1:${port}`);
  });

  it('does not wait for a plugin once closed', async () => {
    // The subshell outlives the plugin, until the directory is removed at the end of the test.
    const dir = await tempDir();
    const args = ['-c', 'touch "$0/began"; (while [ -d "$0" ]; do sleep 1; done); true', dir];
    const exec = { apiVersion: 'client.authentication.k8s.io/v1', command: 'sh', args };
    const kubeconfig = await writeKubeconfig({ cluster: { server: 'https://127.0.0.1:1' }, user: { exec } });
    const code = `
      cluster.discover().catch(({ message }) => console.log(message));
      const { existsSync } = await import('node:fs');
      while (!existsSync(${JSON.stringify(`${dir}/began`)})) await new Promise((resolve) => setTimeout(resolve, 50));
      cluster.close();`;
    assert.match((await inProcess(kubeconfig, code)).stdout, /has been closed/);
  });

  for (const http1 of [false, true]) {
    it(`leaves nothing to hold the process once closed, over ${http1 ? 'HTTP/1.1' : 'HTTP/2'}`, async () => {
      const proxy = await faultProxy({ http1 });
      proxy.decide = ({ path }) => ({ '/silent': { silent: true }, '/busy': { status: 429, retryAfter: 30 } })[path];
      const code = `
        const type = { group: '', version: 'v1', kind: 'Pod', plural: 'pods', namespaced: true, verbs: ['watch'] };
        const calls = [
          cluster.watch(type, 'default', { onSync() {}, onChange() {} }, { signal: new AbortController().signal }),
          cluster.query('/silent'),
          cluster.query('/busy'),
        ];
        const ended = Promise.allSettled(calls);
        for (let i = 0; i < 10; i++) await cluster.query('/version');
        cluster.close();
        console.log((await ended).map(({ status }) => status).join());
        console.log(process.getActiveResourcesInfo().includes('Timeout'));`;
      const { stdout, stderr } = await inProcess(proxy.kubeconfig, code);
      assert.deepEqual([stdout, stderr], ['fulfilled,rejected,rejected\nfalse', '']);
    });
  }
});
