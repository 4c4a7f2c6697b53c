import assert from 'node:assert/strict';
import { conditionOf, holds, refused } from '../context.js';
import { configMap, container, MISSING_IMAGE, pod, secret, UNSCHEDULABLE } from '../objects.js';

const inPhase = (phase) => (object) => object.status.phase === phase;
const statusOf = ({ status }, name = 'main') =>
  [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])].find((it) => it.name === name);
const exitOf = (object, name) => statusOf(object, name)?.state.terminated;
const waitsFor = (reason) => (object) => statusOf(object)?.state.waiting?.reason === reason;
const PASSWORD = { name: 'PASSWORD', valueFrom: { secretKeyRef: { name: 'db', key: 'password' } } };

const warningOf = async ({ untilAll }, reason) =>
  (await untilAll('Event', (events) => events.find((it) => it.type === 'Warning' && it.reason === reason))).message;

export const pods = {
  async 'a crashing container is restarted, and its pod stays Running'({ cluster, at, create, until }) {
    await create(pod('p', container('main', { runMs: 0, exitCode: 3, log: ['boom'] }), { restartPolicy: 'Always' }));
    const crashed = await until('Pod', 'p', (it) => statusOf(it)?.restartCount > 0 && !statusOf(it).state.running);
    assert.deepEqual([crashed.status.phase, holds('Ready')(crashed)], ['Running', false]);
    assert.equal(statusOf(crashed).lastState.terminated.exitCode, 3);
    assert.deepEqual(await cluster.readLog({ ...at('p'), container: 'main' }), ['boom']);
  },

  async 'a container that fails its probe keeps running, and is itself reported as not ready'({ create, until }) {
    await create(pod('p', container('main', { unreadyAfterMs: 15_000 }), { restartPolicy: 'Always' }));
    await until('Pod', 'p', holds('Ready'));
    const unready = await until('Pod', 'p', (it) => !holds('Ready')(it));
    const { ready, restartCount, state } = statusOf(unready);
    assert.deepEqual([ready, restartCount, Object.keys(state)], [false, 0, ['running']]);
    assert.equal(conditionOf(unready, 'Ready').reason, 'ContainersNotReady');
    assert.equal(holds('ContainersReady')(unready), false);
  },

  async 'a container keeps the variables that it started with, and a later one gets the new values'(context) {
    const { cluster, at, create, merge, until } = context;
    const main = container('main', { log: ['$(MODE)'] }, { envFrom: [{ configMapRef: { name: 'settings' } }] });
    const logOf = async (name) => {
      await create(pod(name, main));
      await until('Pod', name, holds('Ready'));
      return cluster.readLog({ ...at(name), container: 'main' });
    };
    await create(configMap('settings', { MODE: 'old' }));
    assert.deepEqual(await logOf('first'), ['old']);
    await merge('ConfigMap', 'settings', { data: { MODE: 'new' } });
    // The kubelet's cache can lag for a moment.
    for (let n = 1; (await logOf(`later-${n}`))[0] !== 'new'; n++) assert.ok(n < 5, 'no pod got the new value');
    assert.deepEqual(await cluster.readLog({ ...at('first'), container: 'main' }), ['old']);
  },

  async 'init containers run first, and a sidecar is stopped once the others have ended'({ create, until }) {
    const sidecar = container('sidecar', {}, { restartPolicy: 'Always' });
    await create(
      pod('p', container('main', { runMs: 0 }), { initContainers: [sidecar, container('init', { runMs: 0 })] }),
    );
    const ended = await until('Pod', 'p', inPhase('Succeeded'));
    assert.ok(exitOf(ended, 'init').finishedAt <= exitOf(ended).startedAt);
    assert.deepEqual([exitOf(ended).reason, exitOf(ended, 'sidecar').exitCode], ['Completed', 143]);
    assert.equal(conditionOf(ended, 'Ready').reason, 'PodCompleted');
  },

  async 'an exit is reported before the phase, while the pod still has its sandbox'({ create, until, record }) {
    const { versions } = await record('Pod');
    let exited;
    let ended;
    // A busy kubelet merges its updates, and then reports both at once.
    for (const name of ['p', 'q', 'r', 's']) {
      await create(pod(name, container('main', { runMs: 1000 })));
      ended = await until('Pod', name, inPhase('Succeeded'));
      exited = versions.find((it) => it.metadata.name === name && exitOf(it)) ?? ended;
      if (exited.status.phase !== 'Succeeded') break;
    }
    assert.notEqual(exited.status.phase, 'Succeeded');
    assert.equal(conditionOf(exited, 'Ready').reason, 'PodCompleted');
    assert.deepEqual([exited, ended].map(holds('PodReadyToStartContainers')).map(Boolean), [true, false]);
  },

  async 'a failed init container fails the pod before any other starts'({ cluster, at, create, until }) {
    await create(pod('p', container('main'), { initContainers: [container('init', { runMs: 0, exitCode: 2 })] }));
    const failed = await until('Pod', 'p', inPhase('Failed'));
    assert.deepEqual([exitOf(failed, 'init').exitCode, waitsFor('PodInitializing')(failed)], [2, true]);
    const address = { ...at('p'), container: 'main' };
    await refused(cluster.readLog(address), 400, 'BadRequest');
    await cluster.followLog(address, assert.fail);
  },

  async 'a pod runs while any container does, and the node tells which, with their logs'(context) {
    const { cluster, at, create, until } = context;
    await create(secret('db', { password: 'hunter2' }));
    const main = container('main', { runMs: 500, exitCode: 1, log: ['one', '$(PASSWORD)'] }, { env: [PASSWORD] });
    await create(pod('p', [main, container('proxy')]));
    const address = (name) => ({ ...at('p'), container: name });
    const lines = [];
    await cluster.followLog(address('main'), (line) => lines.push(line));
    assert.deepEqual(lines, ['one', 'hunter2']);
    const half = await until('Pod', 'p', (it) => exitOf(it) && statusOf(it, 'proxy').ready);
    assert.deepEqual([half.status.phase, exitOf(half).reason, holds('Ready')(half)], ['Running', 'Error', false]);
    assert.deepEqual(await cluster.readLog(address('main'), { tailLines: 1 }), ['hunter2']);
    await refused(cluster.readLog({ ...address('main'), previous: true }), 400, 'BadRequest');
    assert.equal(await cluster.keepsRunning(address('proxy'), 1000), true);
    assert.equal(await cluster.keepsRunning(address('main'), 20_000), false);
    assert.equal(await cluster.keepsRunning({ ...at('absent'), container: 'main' }, 1000), undefined);
  },

  async 'an evicted pod is marked, and goes once its containers have exited or been killed'(context) {
    const { create, evict, until, untilGone, record } = context;
    const containers = [container('main', { termExitCode: 0 }), container('slow', { termMs: 60_000 })];
    await create(pod('p', containers, { terminationGracePeriodSeconds: 3 }));
    await until('Pod', 'p', holds('Ready'));
    await evict('p');
    await untilGone('Pod', 'p');
    const { versions } = await record('Pod');
    const leaving = versions.find(({ metadata }) => metadata.deletionTimestamp);
    assert.deepEqual([leaving.status.phase, leaving.metadata.deletionGracePeriodSeconds], ['Running', 3]);
    assert.equal(conditionOf(leaving, 'DisruptionTarget').reason, 'EvictionByEvictionAPI');
    const last = versions.at(-1);
    assert.deepEqual([last.status.phase, exitOf(last).exitCode, exitOf(last, 'slow').exitCode], ['Failed', 0, 137]);
  },

  async 'a deleted pod whose container exits with 0 has Succeeded'({ create, remove, until, untilGone, record }) {
    await create(pod('p', container('main', { termExitCode: 0 })));
    await remove(await until('Pod', 'p', holds('Ready')));
    await untilGone('Pod', 'p');
    const last = (await record('Pod')).versions.at(-1);
    assert.deepEqual([last.status.phase, conditionOf(last, 'DisruptionTarget')], ['Succeeded', undefined]);
  },

  async 'a pod that is deleted before it starts has Failed with 137'({ create, remove, until, untilGone, record }) {
    await create(pod('p', container('main', {}, { env: [PASSWORD] })));
    await remove(await until('Pod', 'p', waitsFor('CreateContainerConfigError')));
    await untilGone('Pod', 'p');
    const last = (await record('Pod')).versions.at(-1);
    assert.deepEqual(
      [last.status.phase, exitOf(last).exitCode, exitOf(last).reason],
      ['Failed', 137, 'ContainerStatusUnknown'],
    );
  },

  async 'a pod fails at its deadline, even if its container exits with 0'({ create, merge, until }) {
    await create(pod('p', container('main', { termExitCode: 0 })));
    await until('Pod', 'p', holds('Ready'));
    await merge('Pod', 'p', { spec: { activeDeadlineSeconds: 1 } });
    assert.equal((await until('Pod', 'p', inPhase('Failed'))).status.reason, 'DeadlineExceeded');
  },

  async 'a command that does not exist is a StartError, which quotes it expanded'({ create, until }) {
    const fields = { command: ['no-such-$(WORD)'], env: [{ name: 'WORD', value: 'program' }] };
    await create(pod('p', container('main', {}, fields)));
    const { reason, exitCode, message } = exitOf(await until('Pod', 'p', inPhase('Failed')));
    assert.deepEqual([reason, exitCode], ['StartError', 128]);
    assert.match(message, /unable to start container process: .*"no-such-program": executable file not found/);
  },

  async 'a missing image, Secret, node or claim leaves the pod Pending, with the reason'(context) {
    const { create, until } = context;
    await create(pod('image', container('main', {}, { image: MISSING_IMAGE })));
    await create(pod('secret', container('main', {}, { env: [PASSWORD] })));
    await create(pod('node', container('main'), UNSCHEDULABLE));
    await create(
      pod('claim', container('main'), { volumes: [{ name: 'v', persistentVolumeClaim: { claimName: 'data' } }] }),
    );
    const isUnschedulable = (it) => conditionOf(it, 'PodScheduled')?.reason === 'Unschedulable';
    const stuck = [
      await until('Pod', 'image', (it) => waitsFor('ErrImagePull')(it) || waitsFor('ImagePullBackOff')(it)),
      await until('Pod', 'secret', waitsFor('CreateContainerConfigError')),
      await until('Pod', 'node', isUnschedulable),
      await until('Pod', 'claim', isUnschedulable),
    ];
    assert.ok(stuck.every(inPhase('Pending')));
    assert.match(statusOf(stuck[0]).state.waiting.message, /: not found$/);
    assert.equal(statusOf(stuck[1]).state.waiting.message, 'secret "db" not found');
    assert.match(conditionOf(stuck[2], 'PodScheduled').message, /didn't match Pod's node affinity\/selector/);
    assert.match(conditionOf(stuck[3], 'PodScheduled').message, /persistentvolumeclaim "data" not found/);
    assert.match(await warningOf(context, 'FailedScheduling'), /nodes are available/);
  },

  async 'only an event tells of a missing volume, and the pod starts once it is there'(context) {
    const { create, until } = context;
    const main = container('main', { runMs: 0 }, { volumeMounts: [{ name: 'v', mountPath: '/v' }] });
    await create(pod('p', main, { volumes: [{ name: 'v', configMap: { name: 'late' } }] }));
    assert.equal(
      await warningOf(context, 'FailedMount'),
      'MountVolume.SetUp failed for volume "v" : configmap "late" not found',
    );
    await until('Pod', 'p', waitsFor('ContainerCreating'));
    await create(configMap('late'));
    await until('Pod', 'p', inPhase('Succeeded'));
  },
};
