import assert from 'node:assert/strict';
import { taskStateOf } from '../../src/workloads/tasks.js';
import { annotated, container, job, taskPod } from '../support/objects.js';
import { applied, changeOf, ownedBy } from '../support/planning.js';

const running = (name) => ({ name, state: { running: {} } });
const exited = (name, exitCode) => ({ name, state: { terminated: { exitCode } } });
const waiting = (name, reason) => ({ name, state: { waiting: { reason } } });
const pod = (status, options) => applied(taskPod('task', '', options), { status: { phase: 'Running', ...status } });
const withMain = { metadata: annotated({ 'main-container': 'main' }) };
const nativeSidecar = { pod: { initContainers: [container('proxy', '', { restartPolicy: 'Always' })] } };

describe('where a task stands', () => {
  const pods = [
    ['pending', 'just created', pod({ phase: 'Pending' })],
    [
      'pending',
      'between an init container and the next',
      pod({ initContainerStatuses: [exited('init', 0)], containerStatuses: [waiting('main', 'PodInitializing')] }),
    ],
    ['running', 'in an init container', pod({ phase: 'Pending', initContainerStatuses: [running('init')] })],
    [
      'running',
      'beside a container that cannot start',
      pod({ containerStatuses: [running('main'), waiting('proxy', 'ErrImagePull')] }),
    ],
    ['running', 'with only an unnamed sidecar left', pod({ containerStatuses: [exited('main', 0), running('proxy')] })],
    [
      'succeeded',
      'whose main container passed',
      pod({ containerStatuses: [exited('main', 0), running('proxy')] }, withMain),
    ],
    [
      'succeeded',
      'that was stopped after that',
      pod({ phase: 'Failed', containerStatuses: [exited('main', 0)] }, withMain),
    ],
    [
      'failed',
      'whose main container failed',
      pod({ containerStatuses: [exited('main', 1), running('proxy')] }, withMain),
    ],
    ['stuck', 'that fits no node', pod({ phase: 'Pending', conditions: [{ reason: 'Unschedulable' }] })],
    [
      'stuck',
      'with no image',
      pod(
        { initContainerStatuses: [running('proxy')], containerStatuses: [waiting('main', 'ImagePullBackOff')] },
        nativeSidecar,
      ),
    ],
  ];
  for (const [state, what, live] of pods)
    it(`a Pod ${what} is ${state}`, () => assert.equal(taskStateOf(live, []), state));

  const jobs = [
    ['pending', [], []],
    ['pending', [], [{ phase: 'Failed' }]],
    ['stuck', [], [{ containerStatuses: [waiting('main', 'ErrImagePull')] }]],
    [
      'running',
      [],
      [{ containerStatuses: [waiting('main', 'ErrImagePull')] }, { containerStatuses: [running('main')] }],
    ],
    ['running', ['Failed'], [{ containerStatuses: [running('main')] }]],
    ['failed', ['Failed'], [{ phase: 'Failed' }]],
    ['succeeded', ['Complete'], []],
  ];
  for (const [state, types, statuses] of jobs) {
    it(`a Job with conditions [${types}] and pods ${JSON.stringify(statuses)} is ${state}`, () => {
      const live = applied(job('task', ''), {
        status: { conditions: types.map((type) => ({ type, status: 'True' })) },
      });
      const own = statuses.map((status) => pod(status, { metadata: ownedBy(live) }));
      assert.equal(taskStateOf(live, [...own, pod({ containerStatuses: [running('another')] })]), state);
    });
  }
});

describe('whether a Job of the apply phase runs again', () => {
  const complete = { status: { conditions: [{ type: 'Complete', status: 'True' }] } };

  it('does not if kubectl made it from the same manifest', () => {
    assert.equal(changeOf(job('seed', 'a'), applied(job('seed', 'a'), complete)).action, 'keep');
  });

  it('does if the manifest differs', () => {
    assert.equal(changeOf(job('seed', 'b'), applied(job('seed', 'a'), complete)).action, 'recreate');
  });

  it('does not for a change that can be patched', () => {
    const relabelled = job('seed', 'a', {
      metadata: { labels: { chart: '2' } },
      spec: { ttlSecondsAfterFinished: 60 },
    });
    assert.equal(changeOf(relabelled, applied(job('seed', 'a'), complete)).action, 'update');
  });

  it('is not resumed once davit has suspended it to stop its sidecars', () => {
    const manifest = job('seed', 'a', { ...withMain, spec: { suspend: false } });
    const live = applied(manifest, { spec: { ...manifest.spec, suspend: true } });
    live.metadata.annotations['state.davit/outcome'] = 'succeeded';
    const labelled = { ...manifest, metadata: { ...manifest.metadata, labels: { keep: 'yes' } } };
    const { action, write } = changeOf(labelled, live);
    assert.deepEqual(
      [action, write.object.spec.suspend, write.object.metadata.labels],
      ['update', true, { keep: 'yes' }],
    );
    assert.equal(changeOf(job('seed', 'a', withMain), live).write.object.spec.suspend, true);
    const other = changeOf(job('seed', 'b', { ...withMain, spec: { suspend: false } }), live);
    assert.deepEqual([other.action, other.write.object.spec.suspend], ['recreate', false]);
  });

  it("does on every deploy if it is Argo CD's Sync hook", () => {
    const hook = job('seed', 'a', { metadata: { annotations: { 'argocd.argoproj.io/hook': 'Sync' } } });
    assert.equal(changeOf(hook, applied(hook, complete)).action, 'recreate');
  });

  it('does not if nothing says what it was made from', () => {
    assert.equal(changeOf(job('seed', 'a'), applied(job('seed', 'a'), complete, { annotations: {} })).action, 'update');
  });
});
