import assert from 'node:assert/strict';
import { exits } from '../support/davit.js';
import { configMap, deployment, IMAGE, MISSING_IMAGE, server, taskPod } from '../support/objects.js';
import { sandbox } from '../support/sandbox.js';

const workloads = (options) => [
  deployment('web', options),
  { ...deployment('db', options), kind: 'StatefulSet' },
  { ...deployment('agent', { ...options, spec: { replicas: undefined } }), kind: 'DaemonSet' },
];

describe('the summary', () => {
  it('says what a success released, and what a failed migration and an interrupt leave behind', async () => {
    const box = await sandbox();
    const envFrom = [{ configMapRef: { name: 'settings' } }];
    const web = (release, rest = {}) => deployment('web', { release, containers: server({ envFrom, ...rest }) });
    const settings = (MODE) => configMap('settings', { MODE });

    const first = exits(0, await box.deploy([settings('a'), web(1)], '--current-sha=4f9c01a'));
    assert.match(
      first.stderr,
      /Result: SUCCESS.*\n.*\n.*\tRelease: 1\n.*\tImage: busybox:1.36\n.*\tCommit: 4f9c01a\n$/,
    );

    const { stderr } = exits(1, await box.deploy([settings('b'), taskPod('migrate', 'exit 1'), web(2)]));
    assert.match(stderr, /Serving +Deployment\/web +old version, 1\/1 ready: busybox:1.36\n/);
    assert.match(stderr, /Migration +Pod\/migrate +failed\n/);
    assert.match(stderr, /Config +ConfigMap\/settings +changed.*\n.*next pod of Deployment\/web reads the new values/);

    const slow = box.start('deploy', [settings('b'), web(3, { command: ['sleep', '600'] })]);
    await slow.printed(/Deployment\/web: /);
    slow.kill('SIGTERM');
    const interrupted = exits(143, await slow.done);
    assert.match(interrupted.stderr, /old version, 1\/1 ready[\s\S]*Rollout +Deployment\/web +goes on in the cluster/);
  });

  it('tells the versions apart for each kind of workload', async () => {
    const box = await sandbox();
    exits(0, await box.deploy(workloads({})));
    const run = exits(1, await box.deploy(workloads({ containers: server({ image: MISSING_IMAGE }) })));
    const readyOf = (ref) => run.resource(ref).serving.groups.filter(({ ready }) => ready > 0);
    assert.deepEqual(readyOf('Deployment/web'), [{ version: 'old', images: [IMAGE], pods: 1, ready: 1 }]);
    const groups = run.result.resources.flatMap(({ serving }) => serving.groups);
    assert(groups.some(({ version }) => version === 'new'));
    for (const { version, images } of groups) assert.deepEqual(images, [{ old: IMAGE, new: MISSING_IMAGE }[version]]);
  });
});
