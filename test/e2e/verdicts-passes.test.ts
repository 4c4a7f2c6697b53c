import assert from 'node:assert/strict';
import { account, rule } from '../support/account.js';
import { afterTest } from '../support/cleanup.js';
import { exits } from '../support/davit.js';
import { annotated, autoscaler, deployment, IMAGE, MISSING_IMAGE, server, taskPod } from '../support/objects.js';
import { kubectl, sandbox, toYaml } from '../support/sandbox.js';
import { until } from '../support/until.js';

describe('a good release that looks unfinished', () => {
  it('passes an autoscaler whose target comes in postdeploy', async () => {
    const late = deployment('web', { metadata: annotated({ phase: 'postdeploy' }), spec: { replicas: 0 } });
    const run = exits(0, await (await sandbox()).deploy([autoscaler('web'), late]));
    const { phase, verdict } = run.resource('HorizontalPodAutoscaler/web');
    assert.deepEqual([phase, verdict], ['postdeploy', 'ready']);
  });

  it('passes a bare Pod whose missing image is fixed in place', async () => {
    const box = await sandbox();
    const pod = (image) => taskPod('web', '', { pod: { restartPolicy: 'Always', containers: [server({ image })] } });
    exits(1, await box.deploy(pod(MISSING_IMAGE)));
    await until(async () =>
      /Image/.test((await box.get('pod/web')).status.containerStatuses?.[0].state.waiting.reason),
    );
    exits(0, await box.deploy(pod(IMAGE)));
  });

  it('passes a claim that waits for its first pod, from an account that cannot read StorageClasses', async () => {
    const box = await sandbox();
    const metadata = { name: box.namespace };
    const disk = { storageClassName: box.namespace, accessModes: ['ReadWriteOnce'] };
    const storage = toYaml([
      {
        apiVersion: 'storage.k8s.io/v1',
        kind: 'StorageClass',
        metadata,
        provisioner: 'kubernetes.io/no-provisioner',
        volumeBindingMode: 'WaitForFirstConsumer',
      },
      {
        apiVersion: 'v1',
        kind: 'PersistentVolume',
        metadata,
        spec: { ...disk, capacity: { storage: '1Mi' }, hostPath: { path: `/run/${box.namespace}` } },
      },
    ]);
    afterTest(() => kubectl(['delete', '-f', '-', '--wait=false'], { input: storage }));
    const [{ env }] = await Promise.all([
      account(
        box,
        ['', 'apps', 'coordination.k8s.io'].map((group) => rule('*', '*', group)),
      ),
      kubectl(['create', '-f', '-'], { input: storage }),
    ]);

    const claim = (name) => ({
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: { name },
      spec: { ...disk, resources: { requests: { storage: '1Mi' } } },
    });
    const web = deployment('web', {
      containers: server({ volumeMounts: [{ name: 'data', mountPath: '/data' }] }),
      pod: { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] },
    });
    exits(0, await box.start('deploy', [claim('data'), claim('spare'), web], ['--require-verified'], { env }).done);
  });

  it('ends with a notice where the manifest holds the rollout back', async () => {
    const box = await sandbox();
    const statefulSet = (name, release, spec) => ({ ...deployment(name, { release, spec }), kind: 'StatefulSet' });
    const set = (release) => [
      statefulSet('manual', release, { updateStrategy: { type: 'OnDelete' } }),
      statefulSet('canary', release, { replicas: 2, updateStrategy: { rollingUpdate: { partition: 1 } } }),
      deployment('paused', { release, spec: { paused: release === 2 } }),
    ];
    exits(0, await box.deploy(set(1), '--require-verified'));

    const run = exits(0, await box.deploy(set(2)));
    const noticeOn = (name) =>
      run.events.find(({ type, resource }) => type === 'notice' && resource?.name === name).message;
    assert.match(noticeOn('manual'), /OnDelete/);
    assert.match(noticeOn('canary'), /partition keeps 1 of 2/);
    assert.match(noticeOn('paused'), /paused/);
    assert.deepEqual(await box.names('pods', { labelSelector: 'release=2' }), ['canary-1']);
  });
});
