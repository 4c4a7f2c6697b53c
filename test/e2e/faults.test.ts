import assert from 'node:assert/strict';
import { exits } from '../support/davit.js';
import { GATE, isLease, openGate } from '../support/gates.js';
import { configMap, container, deployment, service, taskPod } from '../support/objects.js';
import { faultProxy, inTurn } from '../support/proxy.js';
import { sandbox } from '../support/sandbox.js';

const linesOf = ({ events }, name) =>
  events.filter(({ type, resource }) => type === 'log' && resource.name === name).map(({ text }) => text);

describe('a flaky API server', () => {
  it('passes through errors, resets, silence and lost answers, with exactly one migration', async () => {
    const box = await sandbox();
    await box.apply(configMap('old'));
    const on = (method, resource, when) => (request) =>
      request.method === method && request.path.includes(`/${resource}`) && when(request);
    const plain = ({ stream, dryRun }) => !stream && !dryRun;
    const faults = [
      inTurn(({ path }) => path === '/apis', { status: 429, retryAfter: 1 }, { status: 503 }),
      inTurn(on('GET', 'configmaps', plain), { status: 500 }, { reset: true }, { cutAfter: 20 }),
      inTurn(on('GET', 'services', plain), { silent: true }),
      inTurn(
        on('POST', 'services', ({ dryRun }) => dryRun),
        { status: 503 },
        { reset: true },
      ),
      inTurn(on('POST', 'configmaps', plain), { status: 429 }, { status: 500 }, { lose: 504 }),
      inTurn(on('POST', 'pods', plain), { reset: true }, { lose: true }),
      inTurn(on('POST', 'deployments', plain), { lose: 503 }),
      inTurn(
        on('GET', 'pods', ({ query }) => query.watch),
        { expire: true },
        { status: 410 },
      ),
      inTurn(
        on('GET', 'deployments', ({ query }) => query.watch),
        { silent: true },
      ),
      inTurn(on('DELETE', 'configmaps', plain), { status: 503 }, { lose: true }),
    ];
    const proxy = await faultProxy({ decide: (request) => faults.map((fault) => fault(request)).find(Boolean) });
    const manifests = [configMap('settings'), taskPod('migrate-', 'echo migrated'), deployment('web'), service('web')];

    const run = exits(0, await box.start('deploy', manifests, [], { env: proxy.env }).done);
    assert.deepEqual(
      faults.map(({ left }) => left()),
      faults.map(() => 0),
    );
    const migrations = (await box.names('pods')).filter((name) => name.startsWith('migrate-'));
    assert.equal(migrations.length, 1);
    assert.deepEqual(linesOf(run, migrations[0]), ['migrated']);
    assert.deepEqual(run.result.resources.map(({ action }) => action).sort(), [...Array(4).fill('created'), 'pruned']);
    assert.equal((await box.get('deployment/web')).status.readyReplicas, 1);
    assert.deepEqual(await box.names('configmaps,leases'), ['kube-root-ca.crt', 'settings']);
  });

  it('passes, and prunes, when the server is away for ten seconds in the middle of a rollout', async () => {
    const box = await sandbox();
    await box.apply(configMap('old'));
    const proxy = await faultProxy();
    const readinessProbe = { tcpSocket: { port: 8080 }, periodSeconds: 1 };
    const web = deployment('web', {
      containers: container('web', `${GATE}; exec httpd -f -p 8080`, { readinessProbe }),
    });
    const run = box.start('deploy', web, [], { env: proxy.env });
    await run.printed(/Deployment\/web.*0\/1/);
    await Promise.all([proxy.away(10_000), openGate(box, 'web')]);
    assert.equal(exits(0, await run.done).resource('ConfigMap/old').action, 'pruned');
    assert.deepEqual(await box.names('leases'), []);
  });

  it('shows every line of two tasks once when the connection is cut half-way', async () => {
    const box = await sandbox();
    // One log breaks off in the middle of a line, and later the whole connection goes.
    const proxy = await faultProxy({ decide: inTurn(({ path }) => path.endsWith('/one/log'), { cutAfter: 10_001 }) });
    const tasks = ['one', 'two'].map((name) => taskPod(name, `seq 1000; echo half of ${name}; ${GATE}; seq 1001 2000`));
    const run = box.start('deploy', tasks, [], { env: proxy.env });
    await Promise.all([run.printed(/half of one/), run.printed(/half of two/)]);
    await proxy.away(Promise.all([openGate(box, 'one'), openGate(box, 'two')]));

    const done = exits(0, await run.done);
    const numbers = Array.from({ length: 2000 }, (_, i) => `${i + 1}`);
    for (const name of ['one', 'two'])
      assert.deepEqual(linesOf(done, name), numbers.toSpliced(1000, 0, `half of ${name}`));
  });

  it('fails, naming the object, when a write keeps being refused, and prunes nothing', async () => {
    const box = await sandbox();
    await box.apply(configMap('old'));
    const refusal = { status: 500, message: 'etcd is full' };
    const proxy = await faultProxy({ decide: (request) => (request.write && !isLease(request) ? refusal : undefined) });
    const run = exits(1, await box.start('deploy', configMap('settings'), [], { env: proxy.env }).done);
    assert.match(run.resource('ConfigMap/settings').message, /etcd is full/);
    assert.deepEqual(await box.names('configmaps,leases'), ['kube-root-ca.crt', 'old']);
  });
});
