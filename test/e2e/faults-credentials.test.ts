import assert from 'node:assert/strict';
import { readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { account, rule } from '../support/account.js';
import { davit, exits } from '../support/davit.js';
import { GATE, openGate } from '../support/gates.js';
import { writeKubeconfig } from '../support/kubeconfig.js';
import { configMap, service, taskPod } from '../support/objects.js';
import { faultProxy } from '../support/proxy.js';
import { sandbox, toYaml } from '../support/sandbox.js';

const RULES = [rule('*', '*', '*')];

const PLUGIN = `cd "$(dirname "$0")"
echo began >>calls
printf '{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{"token":"%s"}}' "$(cat token)"
sleep 0.2
echo ended >>calls`;

describe('credentials during a deploy', () => {
  it("renews a plugin's token that runs out during a migration, with one call at a time", async () => {
    const box = await sandbox();
    const [user, proxy] = await Promise.all([account(box, RULES), faultProxy()]);
    const exec = { apiVersion: 'client.authentication.k8s.io/v1', command: './plugin', interactiveMode: 'Never' };
    const KUBECONFIG = await writeKubeconfig({ cluster: proxy.cluster, user: { exec } }, { token: user.token });
    const beside = (name) => join(dirname(KUBECONFIG), name);
    await writeFile(beside('plugin'), `#!/bin/sh\n${PLUGIN}`, { mode: 0o755 });
    const services = ['a', 'b', 'c'].map((name) => service(name, { clusterIP: 'None' }));
    const run = box.start('deploy', [taskPod('migrate', `echo began; ${GATE}`), services], [], { env: { KUBECONFIG } });
    await run.printed(/began/);

    await writeFile(beside('token'), await box.kubectl('create', 'token', user.name, '--duration=2h'));
    proxy.decide = ({ headers }) => (headers.authorization === `Bearer ${user.token}` ? { status: 401 } : undefined);
    await openGate(box, 'migrate');
    exits(0, await run.done);
    assert.equal(await readFile(beside('calls'), 'utf8'), 'began\nended\n'.repeat(2));
    assert.deepEqual(await box.names('services'), ['a', 'b', 'c']);
  });

  it('deploys through a server URL with a path, with a token from a file', async () => {
    const box = await sandbox();
    const [{ token }, proxy] = await Promise.all([account(box, RULES), faultProxy({ prefix: '/k8s/clusters/one' })]);
    const kubeconfig = await writeKubeconfig({ cluster: proxy.cluster, user: { tokenFile: 'token' } }, { token });
    exits(0, await box.deploy(configMap('settings'), '--kubeconfig', kubeconfig));
    assert.deepEqual([...new Set(proxy.requests.map(({ headers }) => headers.authorization))], [`Bearer ${token}`]);
    assert.ok(await box.get('configmap/settings'));
  });

  it('makes no request for an unknown context, and lists the known ones', async () => {
    const proxy = await faultProxy();
    const run = await davit(['deploy', 'shop', 'prodution', '-f', '-'], {
      env: proxy.env,
      input: toYaml(configMap('a')),
    });
    assert.match(exits(1, run).stderr, new RegExp(`prodution.*${process.env.TEST_CONTEXT}`));
    assert.equal(proxy.connections(), 0);
  });
});
