import assert from 'node:assert/strict';
import { isCertainToSucceed } from '../../src/workloads/certain-success.js';

const START = '2030-01-01T00:00:00Z';
const exited = (exitCode = 0) => ({ terminated: { exitCode, finishedAt: '2030-01-01T00:01:00Z' } });
const RUNNING = { running: { startedAt: START } };
const holding = (type, reason?) => ({ type, status: 'True', reason });

/** A pod as the kubelet reports it between its container's exit and its phase, and its Job at that time. */
function justExited() {
  const pod = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'migrate-x' },
    spec: { restartPolicy: 'Never', containers: [{ name: 'main' }], initContainers: [] },
    status: {
      phase: 'Running',
      startTime: START,
      conditions: [holding('PodReadyToStartContainers'), { type: 'Ready', status: 'False', reason: 'PodCompleted' }],
      containerStatuses: [{ name: 'main', restartCount: 0, state: exited() }],
      initContainerStatuses: [],
    },
  };
  const job = {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name: 'migrate' },
    spec: { completions: 1, parallelism: 1, completionMode: 'NonIndexed', suspend: false },
    status: { startTime: START, active: 1, conditions: [] },
  };
  return { pod, job, pods: [pod] };
}

const set = (path: string, value) => (scene) => {
  const keys = path.split('.');
  keys.slice(0, -1).reduce((part, key) => part[key], scene)[keys.at(-1)] = value;
};
const add =
  (role, state) =>
  ({ pod: { spec, status } }) => {
    (role === 'app' ? spec.containers : spec.initContainers).push({
      name: role,
      ...(role === 'sidecar' && { restartPolicy: 'Always' }),
    });
    (role === 'app' ? status.containerStatuses : status.initContainerStatuses).push({ name: role, state });
  };
const succeeded = set('pod.status.phase', 'Succeeded');
const noSandbox = set('pod.status.conditions.0.status', 'False');
const disrupted = set('pod.status.conditions.2', holding('DisruptionTarget', 'EvictionByEvictionAPI'));
const restartsOnZero = [{ action: 'Restart', exitCodes: { operator: 'In', values: [0] } }];

/** Each holds for a bare Pod and for a Job's. */
const POD_CASES = [
  [true, 'its container has exited with 0'],
  [true, 'it restarts only on failure', set('pod.spec.restartPolicy', 'OnFailure')],
  [true, 'it has succeeded, and its sandbox is gone', succeeded, noSandbox],
  [true, 'a second container has exited with 0', add('app', exited())],
  [true, 'an init container has exited with 0', add('init', exited())],
  [true, 'a native sidecar has been killed', add('sidecar', exited(137))],
  [true, 'its deadline is 30 s away', set('pod.spec.activeDeadlineSeconds', 90)],
  [true, 'it has succeeded just before its deadline', succeeded, set('pod.spec.activeDeadlineSeconds', 61)],
  [false, 'its deadline is 29 s away', set('pod.spec.activeDeadlineSeconds', 89)],
  [false, 'its container runs', set('pod.status.containerStatuses.0.state', RUNNING)],
  [false, 'its container has no status', set('pod.status.containerStatuses', [])],
  [false, 'its container has exited with 1', set('pod.status.containerStatuses.0.state', exited(1))],
  [false, 'an injected sidecar runs', add('app', RUNNING)],
  [false, 'a second container has exited with 1', add('app', exited(1))],
  [false, 'a native sidecar runs', add('sidecar', RUNNING)],
  [false, 'it always restarts', set('pod.spec.restartPolicy', 'Always')],
  [false, 'a rule restarts its container', set('pod.spec.containers.0.restartPolicyRules', restartsOnZero)],
  [false, 'it is being deleted', set('pod.metadata.deletionTimestamp', START)],
  [false, 'it has succeeded while being deleted', succeeded, set('pod.metadata.deletionTimestamp', START)],
  [false, 'it is being evicted', disrupted],
  [false, 'it has succeeded while being evicted', succeeded, disrupted],
  [false, 'its node is lost', set('pod.status.reason', 'NodeLost')],
  [false, 'it has failed', set('pod.status.phase', 'Failed')],
  [false, 'the kubelet has decided on a failure', set('pod.status.conditions.1.reason', 'PodFailed')],
  [false, 'the kubelet has stopped it, and has yet to say why', noSandbox],
];

const JOB_CASES = [
  [true, 'its deadline is 30 s away', set('job.spec.activeDeadlineSeconds', 90)],
  [true, 'it deletes itself at once', set('job.spec.ttlSecondsAfterFinished', 0)],
  [true, 'its parallelism exceeds its one completion', set('job.spec.parallelism', 3)],
  [true, 'it has a policy for failed pods, and none has failed', set('job.spec.podFailurePolicy', { rules: [] })],
  [true, 'it names the built-in controller', set('job.spec.managedBy', 'kubernetes.io/job-controller')],
  [true, 'it has been resumed', set('job.status.conditions', [{ type: 'Suspended', status: 'False' }])],
  [true, 'its criteria are met', succeeded, set('job.status.conditions', [holding('SuccessCriteriaMet')])],
  [false, 'its deadline is 29 s away', succeeded, set('job.spec.activeDeadlineSeconds', 89)],
  [false, 'its deadline has no start', set('job.spec.activeDeadlineSeconds', 900), set('job.status', {})],
  [false, 'it needs another completion', set('job.spec.completions', 2)],
  [false, 'it works off a queue', set('job.spec.completions', undefined)],
  [false, 'its parallelism is 0', set('job.spec.parallelism', 0)],
  [false, 'it is indexed', set('job.spec.completionMode', 'Indexed')],
  [false, 'it has a success policy', set('job.spec.successPolicy', { rules: [{ succeededCount: 1 }] })],
  [false, 'it is being suspended', set('job.spec.suspend', true)],
  [false, 'it is being deleted', set('job.metadata.deletionTimestamp', START)],
  [false, 'another controller manages it', set('job.spec.managedBy', 'kueue.x-k8s.io/multikueue')],
  [false, 'it is about to fail', set('job.status.conditions', [holding('FailureTarget')])],
  [false, 'an earlier pod has failed', set('job.status.failed', 1)],
  [false, 'a failed pod has yet to be counted', set('job.status.uncountedTerminatedPods', { failed: ['uid'] })],
  [false, 'a restart counts against its backoffLimit', set('pod.status.containerStatuses.0.restartCount', 1)],
  [false, 'it has another pod', set('pods.1', justExited().pod)],
  [false, 'its pods cannot be seen', set('pods', [])],
];

function sceneWith(edits) {
  const scene = justExited();
  for (const edit of edits) edit(scene);
  return scene;
}

describe('isCertainToSucceed', () => {
  for (const [expected, name, ...edits] of POD_CASES) {
    it(`is ${expected} for a pod if ${name}`, () => {
      const { pod, job, pods } = sceneWith(edits);
      assert.deepEqual([isCertainToSucceed(pod, []), isCertainToSucceed(job, pods)], [expected, expected]);
    });
  }

  for (const [expected, name, ...edits] of JOB_CASES) {
    it(`is ${expected} for a Job if ${name}`, () => {
      const { job, pods } = sceneWith(edits);
      assert.equal(isCertainToSucceed(job, pods), expected);
    });
  }
});
