import assert from 'node:assert/strict';
import { conditionOf, holds } from '../context.js';
import { container, deployment, UNSCHEDULABLE } from '../objects.js';

const REVISION = 'deployment.kubernetes.io/revision';

const web = (spec = {}, behaviour = {}) => deployment('web', { containers: container('main', behaviour), spec });
const toRelease = (release, spec) => ({
  spec: { template: { metadata: { labels: { release: `${release}` } }, spec } },
});
const releaseOf = ({ metadata }) => metadata.labels.release;
const progressOf = (object) => conditionOf(object, 'Progressing')?.reason;
const sizesOf = (replicaSets) => Object.fromEntries(replicaSets.map((it) => [releaseOf(it), it.spec.replicas]));

function rolledOut({ until }, { metadata: { generation }, spec: { replicas } }) {
  return until('Deployment', 'web', (live) => {
    const { observedGeneration, updatedReplicas = 0, availableReplicas = 0, replicas: total = 0 } = live.status;
    const isComplete = [updatedReplicas, availableReplicas, total].every((count) => count === replicas);
    return observedGeneration === generation && isComplete && progressOf(live) === 'NewReplicaSetAvailable';
  });
}

export const deployments = {
  async 'a rolling update starts the new pod before it stops the old one'(context) {
    const { create, merge, record } = context;
    assert.ok(holds('Available')(await rolledOut(context, await create(web()))));
    const { versions } = await record('Deployment');
    const from = versions.length;
    const last = await rolledOut(context, await merge('Deployment', 'web', toRelease(2)));
    const statuses = versions.slice(from).map(({ status }) => status);
    assert.equal(Math.max(...statuses.map(({ replicas }) => replicas)), 2);
    assert.ok(statuses.every(({ availableReplicas }) => availableReplicas >= 1));
    assert.equal(last.metadata.annotations[REVISION], '2');
    assert.deepEqual(sizesOf(await context.list('ReplicaSet')), { 1: 0, 2: 1 });
  },

  async 'a rollout that is never ready keeps the old pod, passes its deadline, and can be undone'(context) {
    const { create, merge, until, list } = context;
    const first = await rolledOut(context, await create(web()));
    const stuck = toRelease(2, { containers: [container('main', { readyAfterMs: -1 })] });
    await merge('Deployment', 'web', { spec: { ...stuck.spec, progressDeadlineSeconds: 2 } });
    const late = await until('Deployment', 'web', (it) => progressOf(it) === 'ProgressDeadlineExceeded');
    const { replicas, updatedReplicas, availableReplicas, unavailableReplicas } = late.status;
    assert.deepEqual([replicas, updatedReplicas, availableReplicas, unavailableReplicas], [2, 1, 1, 1]);
    assert.equal(conditionOf(late, 'Progressing').status, 'False');

    await rolledOut(context, await merge('Deployment', 'web', { spec: first.spec }));
    const replicaSets = await list('ReplicaSet');
    assert.deepEqual(sizesOf(replicaSets), { 1: 1, 2: 0 });
    assert.equal(replicaSets.find((it) => releaseOf(it) === '1').metadata.annotations[REVISION], '3');
  },

  async 'a Recreate makes no new pod until the old one has ended'(context) {
    const { create, merge, record, untilAll } = context;
    await rolledOut(context, await create(web({ strategy: { type: 'Recreate' } }, { termMs: 500 })));
    const { versions } = await record('Pod');
    await merge('Deployment', 'web', toRelease(2, UNSCHEDULABLE));
    await untilAll('Pod', (pods) => pods.some((pod) => releaseOf(pod) === '2'));
    const lastOld = versions[versions.findIndex((pod) => releaseOf(pod) === '2') - 1];
    assert.equal(lastOld.status.phase, 'Failed');
  },

  async 'a paused Deployment is scaled but not rolled out'({ create, merge, until, untilAll }) {
    await create(deployment('web', { pod: UNSCHEDULABLE }));
    await until('Deployment', 'web', ({ status }) => status.replicas === 1);
    await merge('Deployment', 'web', { spec: { ...toRelease(2).spec, paused: true, replicas: 2 } });
    const paused = await until('Deployment', 'web', ({ status }) => status.replicas === 2);
    assert.deepEqual([paused.status.updatedReplicas, progressOf(paused)], [undefined, 'DeploymentPaused']);
    assert.equal(conditionOf(paused, 'Available').status, 'False');
    await merge('Deployment', 'web', { spec: { paused: false } });
    await untilAll('Pod', (pods) => pods.some((pod) => releaseOf(pod) === '2'));
  },

  async 'a ReplicaSet copies annotations, replaces a deleted pod, and is scaled in place'(context) {
    const { create, merge, remove, untilAll, list } = context;
    const annotations = { note: 'x', 'kubectl.kubernetes.io/last-applied-configuration': '{}' };
    await create(deployment('web', { pod: UNSCHEDULABLE, metadata: { annotations } }));
    const lost = await untilAll('Pod', ([pod]) => pod);
    await remove(lost);
    await untilAll('Pod', ([pod]) => pod && pod.metadata.uid !== lost.metadata.uid);
    await rolledOut(context, await merge('Deployment', 'web', { spec: { replicas: 0 } }));
    const [{ metadata }, ...others] = await list('ReplicaSet');
    assert.deepEqual(others, []);
    assert.equal(lost.metadata.ownerReferences[0].uid, metadata.uid);
    assert.equal(metadata.name, `web-${lost.metadata.labels['pod-template-hash']}`);
    assert.deepEqual(
      Object.keys(annotations).map((key) => metadata.annotations[key]),
      ['x', undefined],
    );
  },
};
