import assert from 'node:assert/strict';
import { configMap, container, deployment, job, MISSING_IMAGE, server, service } from '../../support/objects.js';
import { sandbox } from '../../support/sandbox.js';
import { until } from '../../support/until.js';
import { observing } from '../../support/waiter.js';

const unprobed = (name, options = {}) =>
  deployment(name, { containers: container('app', 'exec sleep 600'), ...options });
const neverReady = server({ readinessProbe: { tcpSocket: { port: 1 }, periodSeconds: 1 } });

describe('waiting for workloads', () => {
  it('asks nothing about objects that prove their own verdict', async () => {
    const { waiter, write, calls } = await observing(await sandbox());
    const targets = await write([
      configMap('a'),
      service('b', { clusterIP: 'None' }),
      deployment('c', { spec: { replicas: 0 } }),
    ]);
    const judgements = await waiter.waitForHealth('rollout', targets);
    assert.deepEqual(
      judgements.map(({ verdict }) => verdict),
      ['ready', 'ready', 'ready'],
    );
    assert.deepEqual(calls, []);
  });

  it('shares one watch a kind, and says each thing once', async () => {
    const { waiter, write, calls, events } = await observing(await sandbox());
    const like = (kind, name) => ({ ...deployment(name), kind });
    const daemon = like('DaemonSet', 'agent');
    delete daemon.spec.replicas;
    const targets = await write([deployment('a'), deployment('b'), service('a'), like('StatefulSet', 'db'), daemon]);
    const judgements = await Promise.all(targets.map((target) => waiter.waitForHealth('rollout', [target])));

    assert.deepEqual(
      judgements.flat().map(({ verdict }) => verdict),
      Array(5).fill('ready'),
    );
    assert.deepEqual(calls, [...new Set(calls)]);
    const said = events.filter(({ resource }) => resource.name === 'b').map(({ message }) => message);
    assert.equal(said.at(-1), '1/1 ready');
    assert(
      said.every((message, index) => message !== said[index - 1]),
      said.join('\n'),
    );
  });

  it('stops waiting for the others once one has failed, and explains that one', async () => {
    const { waiter, write } = await observing(await sandbox());
    const targets = await write([
      deployment('slow', { containers: neverReady }),
      deployment('typo', { containers: server({ image: MISSING_IMAGE }) }),
    ]);
    const [slow, typo] = await waiter.waitForHealth('rollout', targets);
    assert.equal(slow, undefined);
    assert.equal(typo.reason, 'ImageNotFound');
    assert.match(typo.explanation.hint, /pushed/);
    assert.match(typo.explanation.events[0].message, /Failed to pull image/);
  });

  it('explains a timeout with the probe that fails and the log', async () => {
    const box = await sandbox();
    const { waiter, write } = await observing(box);
    const chatty = { ...neverReady, command: ['sh', '-c', 'echo listening on 8080; exec sleep 600'] };
    const targets = await write(deployment('web', { containers: chatty }), { directives: { timeoutMs: 2000 } });
    await until(async () => (await box.list('events')).some(({ reason }) => reason === 'Unhealthy'));

    const [{ verdict, message, explanation }] = await waiter.waitForHealth('rollout', targets);
    assert.equal(verdict, 'timed-out');
    assert.equal(message, 'after 2s: 0/1 ready, 1 not ready');
    assert.match(explanation.hint, /readiness probe.*timeout-override/);
    assert(explanation.events.some(({ reason }) => reason === 'Unhealthy'));
    assert.deepEqual(explanation.logs[0].lines, ['listening on 8080']);
  });

  it('fails an object that was replaced by another of its name', async () => {
    const box = await sandbox();
    const { waiter, write } = await observing(box);
    const targets = await write(deployment('web'));
    await box.kubectl('delete', 'deployment/web');
    await box.apply(deployment('web'));
    assert.equal((await waiter.waitForHealth('rollout', targets))[0].reason, 'Deleted');
  });

  it('judges a Job that ended and deleted itself before it was first observed', async () => {
    const box = await sandbox();
    const { waiter, write } = await observing(box);
    const spec = { ttlSecondsAfterFinished: 0 };
    const targets = await write([
      job('good', 'true', { spec }),
      job('bad', 'exit 3', { spec }),
      job('cut-short', 'exec sleep 600', { spec }),
    ]);
    await box.kubectl('delete', 'job/cut-short');
    await until(async () => (await box.names('jobs')).length === 0);
    const judgements = await Promise.all(targets.map((target) => waiter.waitForHealth('rollout', [target])));
    assert.deepEqual(
      judgements.flat().map(({ verdict, reason }) => [verdict, reason]),
      [
        ['ready', undefined],
        ['failed', 'BackoffLimitExceeded'],
        ['failed', 'Deleted'],
      ],
    );
  });

  it('is drained only when the old pods are gone', async () => {
    const box = await sandbox();
    const { waiter, write, judge } = await observing(box, { settleMs: 0 });
    await judge(unprobed('web', { pod: { terminationGracePeriodSeconds: 4 } }));
    await waiter.drained('postdeploy', await write([unprobed('web', { release: 2 }), configMap('other')]));
    assert.deepEqual(await box.names('pods', { labelSelector: 'release=1' }), []);
  });
});

describe('waiting for one object', () => {
  it('ends when it passes the test, and when it is gone', async () => {
    const box = await sandbox();
    const { waiter, write, said, events } = await observing(box);
    const [{ type, object }] = await write(configMap('flag', { state: 'off' }));
    const switched = waiter.until('apply', type, object, {
      what: 'the switch',
      test: ({ data }) => data.state === 'on',
    });
    const gone = waiter.until('apply', type, object, { what: 'the end' });
    await said(/waiting for the switch/);
    await box.apply(configMap('flag', { state: 'on' }));
    assert.equal((await switched).data.state, 'on');
    await box.kubectl('delete', 'configmap/flag');
    assert.equal(await gone, undefined);
    assert.equal(events.filter(({ state }) => state === 'done').length, 2);
  });
});
