import assert from 'node:assert/strict';
import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import { execa } from 'execa';
import { afterTest } from '../support/cleanup.js';
import { exits } from '../support/davit.js';
import { GATE, heldDeploy, isLease, lockHolders, writesOf } from '../support/gates.js';
import { configMap, deployment, server, service, taskPod } from '../support/objects.js';
import { faultProxy } from '../support/proxy.js';
import { sandbox, toYaml } from '../support/sandbox.js';
import { until } from '../support/until.js';

const EXIT_CODES = { SIGINT: 130, SIGTERM: 143 };
const later = service('later', { clusterIP: 'None' });

/** Runs a scenario for each signal, side by side. `interrupt` sends it, and checks what every interrupt has in common. */
function withEachSignal(scenario) {
  const play = async ([signal, code]) => {
    const interrupt = async (run) => {
      run.kill(signal);
      const ended = exits(code, await run.done);
      assert.equal(ended.result.status, 'interrupted');
      assert.match(ended.stderr, /Result: INTERRUPTED/);
      return ended;
    };
    await scenario(await sandbox(), interrupt);
  };
  return () => Promise.all(Object.entries(EXIT_CODES).map(play));
}

describe('SIGINT and SIGTERM', () => {
  it(
    'end a deploy that is still reading its input',
    withEachSignal(async (box, interrupt) => {
      const proxy = await faultProxy();
      const input = new PassThrough();
      input.write(toYaml(configMap('half')));
      const run = box.start('deploy', [], [], { env: proxy.env, input });
      // While its input is slow, it holds a place in the lock's queue.
      await until(() => proxy.requests.some((request) => isLease(request) && request.status === 201));
      await interrupt(run);
      assert.deepEqual(writesOf(proxy), []);
      assert.deepEqual(await lockHolders(box), []);
    }),
  );

  it(
    "end a deploy that queues, and leave the holder's lock alone",
    withEachSignal(async (box, interrupt) => {
      const holder = await heldDeploy(box, configMap('first'));
      const holders = await lockHolders(box);
      const run = box.start('deploy', configMap('second'));
      await run.printed(/waiting for the lock/);
      await interrupt(run);
      assert.deepEqual(await lockHolders(box), holders);
      holder.resume();
      exits(0, await holder.done);
    }),
  );

  it(
    'send no further write, and say which one may have landed',
    withEachSignal(async (box, interrupt) => {
      const run = await heldDeploy(box, [configMap('a'), configMap('b'), later], ['--concurrency=1']);
      const { resource } = await interrupt(run);
      assert.match(resource('ConfigMap/a').message, /may have taken effect/);
      assert.equal(resource('ConfigMap/b').action, 'not-attempted');
      assert.deepEqual(writesOf(run.proxy), ['POST configmaps']);
      assert.deepEqual(await box.names('leases'), []);
    }),
  );

  it(
    'leave a migration running and name it, as does the deploy that waits for it',
    withEachSignal(async (box, interrupt) => {
      const manifests = [configMap('settings'), taskPod('migrate', `echo began; ${GATE}`), later];
      const run = box.start('deploy', manifests);
      await run.printed(/began/);
      const { stderr, resource } = await interrupt(run);
      assert.match(stderr, /Pod\/migrate: this task is still running/);
      assert.equal(resource('ConfigMap/settings').action, 'created');
      assert.equal(resource('Service/later').action, 'not-attempted');

      const next = box.start('deploy', manifests, ['--lock-timeout=0']);
      await next.printed(/began/);
      assert.match((await interrupt(next)).stderr, /Pod\/migrate: this task of an earlier deploy is still running/);
      const { status, metadata } = await box.get('pod/migrate');
      assert.deepEqual([status.phase, metadata.deletionTimestamp], ['Running', undefined]);
      assert.deepEqual(await box.names('services,leases'), []);
    }),
  );

  it(
    'neither prune nor roll back in the middle of a rollout',
    withEachSignal(async (box, interrupt) => {
      await box.apply([configMap('old'), configMap('settings', { release: '1' })]);
      const unschedulable = deployment('web', { containers: server(), pod: { nodeSelector: { no: 'such-node' } } });
      const run = box.start(
        'deploy',
        [configMap('settings', { release: '2' }), unschedulable],
        ['--rollback-on-failure'],
      );
      await run.printed(/Deployment\/web.*0\/1/);
      const { resource } = await interrupt(run);
      assert.deepEqual([resource('Deployment/web').action, resource('Deployment/web').verdict], ['created', undefined]);
      assert.equal((await box.get('configmap/settings')).data.release, '2');
      assert.ok(await box.get('configmap/old'));
      assert.deepEqual(await box.names('leases'), []);
    }),
  );

  it(
    'end a deploy whose API server has gone silent, and say that the lock will expire',
    withEachSignal(async (box, interrupt) => {
      const run = await heldDeploy(box, configMap('a'));
      run.proxy.decide = () => ({ silent: true });
      assert.match((await interrupt(run)).stderr, /lock was not released, and expires in 15s/);
    }),
  );
});

describe('output that nobody reads', () => {
  function spawn(box, manifests) {
    const args = [process.env.TEST_BIN, 'deploy', box.namespace, box.context, '-f', '-', '--output=json'];
    const child = execa(process.execPath, args, { input: toYaml(manifests), reject: false, buffer: false });
    afterTest(() => void child.kill('SIGKILL'));
    return child;
  }

  it('does not stop a deploy when its pipes are closed', async () => {
    const box = await sandbox();
    const child = spawn(box, [taskPod('migrate', 'seq 1000'), later]);
    await once(child.stdout, 'data');
    child.stdout.destroy();
    child.stderr.destroy();
    assert.equal((await child).exitCode, 0);
    assert.deepEqual(await box.names('services,leases'), ['later']);
  });

  it('holds up neither the deploy nor an interrupt when its pipes are full', async () => {
    const box = await sandbox();
    const child = spawn(box, [taskPod('migrate', 'seq 20000'), later]);
    for (const pipe of [child.stdout, child.stderr]) pipe.on('readable', () => {});
    await until(async () => `${await box.names('services,leases')}` === 'later');
    assert.equal(child.exitCode, null);
    child.kill('SIGTERM');
    assert.deepEqual(await once(child, 'exit'), [143, null]);
  });
});
