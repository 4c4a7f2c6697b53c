import assert from 'node:assert/strict';
import { account, rule } from '../../support/account.js';
import { taskPod } from '../../support/objects.js';
import { inTurn } from '../../support/proxy.js';
import { sandbox } from '../../support/sandbox.js';
import { until } from '../../support/until.js';
import { connected, proxied } from './support.js';

const isLog = ({ path }) => path.endsWith('/log');
const AWAIT_GO = 'until [ -e /tmp/go ]; do sleep 0.2; done';

function follow(cluster, { namespace }, name) {
  const lines = [];
  const done = cluster.followLog({ namespace, name, container: 'main' }, (line) => lines.push(line));
  return { lines, done };
}

/** The container may end before exec has returned, which fails exec. */
const release = (box, name) => box.kubectl('exec', name, '--', 'touch', '/tmp/go').catch(() => {});

describe('logs', () => {
  it('gives each line of two busy tasks once, however the connection breaks', async () => {
    const box = await sandbox();
    const script = `seq 1 1000 | sed 's/$/ żółć/'; yes same | head -50; ${AWAIT_GO}; seq 1001 2000; echo; printf end`;
    const numbers = (from) => Array.from({ length: 1000 }, (_, i) => `${from + i}`);
    const expected = [...numbers(1).map((n) => `${n} żółć`), ...Array(50).fill('same'), ...numbers(1001), '', 'end'];
    await box.apply([taskPod('a', script), taskPod('b', script)]);

    const task = async (name, http1) => {
      const { proxy, cluster } = await proxied({ http1 });
      // Byte 34 is the middle of the first "ż".
      const faults = [{ cutAfter: 34 }, { endAfter: 34 }, { status: 500 }, { cutAfter: 20_000 }, { endAfter: 44_000 }];
      proxy.decide = inTurn(isLog, ...faults, { reset: true });
      const log = follow(cluster, box, name);
      await until(() => log.lines.length >= 1050 && proxy.decide.left() === 0);
      proxy.decide = inTurn((request) => isLog(request) && !request.stream, { cutAfter: 5 });
      proxy.disconnect();
      await release(box, name);
      assert.deepEqual(await log.done, { wasRotated: false });
      assert.deepEqual(log.lines, expected);
    };
    await Promise.all([task('a', false), task('b', true)]);
  });

  it('leaves its stream when it is told of an exit, and still gives each line once', async () => {
    const box = await sandbox();
    await box.apply(taskPod('a', `echo one; ${AWAIT_GO}; printf two`));
    const { proxy, cluster } = await proxied();
    const [lines, exit] = [[], new AbortController()];
    const address = { namespace: box.namespace, name: 'a', container: 'main' };
    const done = cluster.followLog(address, (line) => lines.push(line), { exited: exit.signal });
    await until(() => lines.length > 0);
    proxy.decide = inTurn(isLog, { status: 500 });
    exit.abort();
    await until(() => proxy.decide.left() === 0);
    await release(box, 'a');
    assert.deepEqual([await done, lines], [{ wasRotated: false }, ['one', 'two']]);
  });

  it('tells whether the kubelet has rotated a log', async () => {
    const box = await sandbox();
    await box.apply([taskPod('small', `echo one; ${AWAIT_GO}`), taskPod('large', 'yes $(seq 300) | head -1100')]);
    const isLast = (request) => isLog(request) && !request.stream;
    const isHead = ({ query }) => query.limitBytes;
    const newFile = { status: 200, body: '2999-01-01T00:00:00.000000000Z later\n' };
    const start = async (name, ...turns) => {
      const { proxy, cluster } = await proxied();
      proxy.decide = inTurn(...turns);
      return { proxy, ...follow(cluster, box, name) };
    };
    const small = await Promise.all([
      start('small', isLast),
      start('small', isLast, newFile),
      start('small', isLast, { endAfter: 0 }),
      start('small', isLast, { status: 200, body: 'unable to retrieve container logs for containerd://1' }),
    ]);
    const large = await Promise.all([start('large', isHead), start('large', isHead, newFile)]);
    await until(() => small.every(({ lines }) => lines.length === 1));
    await release(box, 'small');
    const rotated = (logs) => Promise.all(logs.map(async ({ done }) => (await done).wasRotated));
    assert.deepEqual(await rotated(small), [false, true, true, false]);
    assert.deepEqual(await rotated(large), [false, true]);
    assert.deepEqual(small[1].lines, ['one', 'later']);
    assert.deepEqual([small[0].proxy.requests.some(isHead), large[0].proxy.requests.some(isHead)], [false, true]);
  });

  it('tells from the node whether a container keeps running', async () => {
    const box = await sandbox();
    await box.apply([taskPod('up', 'while echo chatter; do sleep 0.2; done'), taskPod('down', 'exit 1')]);
    await box.kubectl('wait', '--for=condition=Ready', '--timeout=200s', 'pod/up');
    await box.kubectl('wait', '--for=jsonpath={.status.phase}=Failed', '--timeout=200s', 'pod/down');
    const { proxy, cluster } = await proxied();
    const ask = (name, ms, ...faults) => {
      proxy.decide = inTurn(isLog, ...faults);
      return cluster.keepsRunning({ namespace: box.namespace, name, container: 'main' }, ms);
    };
    assert.equal(await ask('up', 0), true);
    assert.equal(await ask('down', 10_000, { status: 500 }, { reset: true }), false);
    assert.equal(await ask('up', 0, { status: 403 }), undefined);
    assert.equal(await ask('up', 0, ...Array(5).fill({ status: 502 })), undefined);
    await until(() => proxy.requests.filter(isLog).every(({ open }) => !open));
  });

  it('stays with one run of a container that restarts', async () => {
    const box = await sandbox();
    const script = `if [ -e /state/ran ]; then echo second; sleep 600; fi; touch /state/ran; echo first; ${AWAIT_GO}; echo last; exit 1`;
    const pod = taskPod('a', script, {
      pod: { restartPolicy: 'OnFailure', volumes: [{ name: 'state', emptyDir: {} }] },
    });
    pod.spec.containers[0].volumeMounts = [{ name: 'state', mountPath: '/state' }];
    await box.apply(pod);
    const [{ proxy, cluster }, direct] = await Promise.all([proxied(), connected()]);
    const logs = [follow(cluster, box, 'a'), follow(direct, box, 'a')];
    await until(() => logs.every(({ lines }) => lines.length === 1));

    const address = { namespace: box.namespace, name: 'a', container: 'main' };
    const restarted = async () => {
      await release(box, 'a');
      await until(async () => (await box.get('pod/a')).status.containerStatuses[0].restartCount === 1);
      await until(async () => `${await direct.readLog(address).catch(() => [])}` === 'second');
    };
    // At first the proxy shows the pod as it was, like a server that has yet to hear of the restart.
    const stale = { status: 200, body: await box.kubectl('get', 'pods', '--output=json') };
    proxy.decide = (request) => (isLog(request) ? undefined : stale);
    await proxy.away(restarted());
    const readings = () => proxy.requests.filter(({ stream }) => stream).length;
    const before = readings();
    await until(() => readings() > before + 1 || logs[0].lines.includes('second'));
    proxy.decide = undefined;
    await Promise.all(logs.map(({ done }) => done));
    for (const { lines } of logs) assert.deepEqual(lines, ['first', 'last']);
    assert.deepEqual(await direct.readLog({ ...address, previous: true }, { tailLines: 1 }), ['last']);
  });

  it('ends when the pod is deleted, and rejects where logs are forbidden', async () => {
    const box = await sandbox();
    await box.apply(taskPod('a', 'echo hello; sleep 600'));
    const log = follow(await connected(), box, 'a');
    const { kubeconfig } = await account(box, [rule('list', 'pods')]);
    await assert.rejects(follow(await connected({ kubeconfig }), box, 'a').done, { name: 'ApiError', status: 403 });
    await until(() => log.lines.length === 1);
    await box.kubectl('delete', 'pod/a', '--wait=false');
    await log.done;
    assert.deepEqual(log.lines, ['hello']);
  });

  it('needs no right to get the pod where it may list it', async () => {
    const box = await sandbox();
    await box.apply(taskPod('a', 'echo hello'));
    const { kubeconfig } = await account(box, [rule('list', 'pods'), rule('get', 'pods/log')]);
    const log = follow(await connected({ kubeconfig }), box, 'a');
    await log.done;
    assert.deepEqual(log.lines, ['hello']);
  });
});
