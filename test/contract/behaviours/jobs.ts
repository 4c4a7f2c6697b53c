import assert from 'node:assert/strict';
import { conditionOf, holds, withoutRepeats } from '../context.js';
import { job, UNSCHEDULABLE } from '../objects.js';

const conditionsOf = ({ status }) => (status.conditions ?? []).map(({ type }) => type).join();
const isRunning = ({ status }) => status.phase === 'Running';

export const jobs = {
  async 'a failed pod is replaced until the backoff limit is passed'({ create, until, list }) {
    await create(job('j', { runMs: 0, exitCode: 3 }, { backoffLimit: 1 }));
    const failed = await until('Job', 'j', holds('Failed'));
    assert.equal(conditionsOf(failed), 'FailureTarget,Failed');
    assert.deepEqual([conditionOf(failed, 'Failed').reason, failed.status.failed], ['BackoffLimitExceeded', 2]);
    assert.deepEqual(
      (await list('Pod')).map(({ status }) => status.phase),
      ['Failed', 'Failed'],
    );
  },

  async 'with OnFailure, restarts count towards the limit, and the pod is then deleted'({ create, until, untilAll }) {
    await create(job('j', { runMs: 2000, exitCode: 3 }, { backoffLimit: 1 }, { restartPolicy: 'OnFailure' }));
    assert.equal(conditionOf(await until('Job', 'j', holds('Failed')), 'Failed').reason, 'BackoffLimitExceeded');
    await untilAll('Pod', (pods) => pods.length === 0);
  },

  async 'it completes after enough pods, no more at once than its parallelism'({ create, until, record, list }) {
    const { versions } = await record('Job');
    const { metadata } = await create(job('j', { runMs: 0 }, { completions: 2, parallelism: 1 }));
    const complete = await until('Job', 'j', holds('Complete'));
    assert.deepEqual([conditionsOf(complete), complete.status.succeeded], ['SuccessCriteriaMet,Complete', 2]);
    assert.equal(Math.max(...versions.map(({ status }) => status.active ?? 0)), 1);
    const labelSelector = `batch.kubernetes.io/controller-uid=${metadata.uid},job-name=j`;
    assert.equal((await list('Pod', { labelSelector })).length, 2);
  },

  async 'its TTL deletes it with its pods, and its last version tells how it ended'(context) {
    const { cluster, type, create, record, until, untilGone, list } = context;
    await record('Job');
    const created = await create(job('j', { runMs: 0 }, { ttlSecondsAfterFinished: 0 }));
    await until('Job', 'j', Boolean);
    await untilGone('Job', 'j');
    assert.deepEqual(await list('Pod'), []);
    assert.ok(holds('Complete')(await cluster.lastVersion(type('Job'), created)));
  },

  async 'past its deadline it has FailureTarget, and Failed only once its pod has ended'(context) {
    const { create, merge, until, untilAll, record } = context;
    const { versions } = await record('Job');
    await create(job('j', { termMs: 2000 }));
    await untilAll('Pod', (pods) => pods.some(isRunning));
    await merge('Job', 'j', { spec: { activeDeadlineSeconds: 1 } });
    const failed = await until('Job', 'j', holds('Failed'));
    assert.deepEqual(withoutRepeats(versions.map(conditionsOf)), ['', 'FailureTarget', 'FailureTarget,Failed']);
    assert.ok(versions.some((it) => conditionsOf(it) === 'FailureTarget' && it.status.terminating === 1));
    const { reason } = conditionOf(failed, 'Failed');
    assert.deepEqual([reason, failed.status.failed, failed.status.terminating], ['DeadlineExceeded', 1, 0]);
  },

  async 'an evicted pod counts as failed, even if it then exits with 0'({ create, evict, until, untilAll }) {
    await create(job('j', { termMs: 2000, termExitCode: 0 }));
    await evict((await untilAll('Pod', (pods) => pods.find(isRunning))).metadata.name);
    const { status } = await until('Job', 'j', holds('Failed'));
    assert.deepEqual([status.failed, status.succeeded], [1, undefined]);
  },

  async 'suspending deletes its pods without counting them, and resuming makes new ones'(context) {
    const { create, merge, until, untilAll } = context;
    await create(job('j', {}, {}, UNSCHEDULABLE));
    await untilAll('Pod', (pods) => pods.length === 1);
    await merge('Job', 'j', { spec: { suspend: true } });
    await until('Job', 'j', holds('Suspended'));
    await untilAll('Pod', (pods) => pods.length === 0);
    await merge('Job', 'j', { spec: { suspend: false } });
    const resumed = await until(
      'Job',
      'j',
      (it) => conditionOf(it, 'Suspended')?.status === 'False' && it.status.active,
    );
    assert.deepEqual([resumed.status.active, resumed.status.failed], [1, undefined]);
  },

  async 'a deleted Job lets go of its pods'({ create, remove, untilAll }) {
    const created = await create(job('j', {}, {}, UNSCHEDULABLE));
    const { metadata } = await untilAll('Pod', ([pod]) => pod);
    assert.deepEqual(metadata.finalizers, ['batch.kubernetes.io/job-tracking']);
    await remove(created);
    await untilAll('Pod', (pods) => pods.length === 0);
  },
};
