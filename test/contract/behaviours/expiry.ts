import assert from 'node:assert/strict';
import { holds, refused } from '../context.js';
import { configMap, container, job, pod, UNSCHEDULABLE } from '../objects.js';

const idle = (name, seconds) =>
  job(name, {}, { parallelism: 0, activeDeadlineSeconds: seconds, ttlSecondsAfterFinished: 0 });
const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }) => ({
  ownerReferences: [{ apiVersion, kind, name, uid }],
});

export const expiry = {
  async 'with no parallelism it starts no pod, and at its deadline it goes with what it owns'(context) {
    const { create, record, until, untilGone } = context;
    const { versions } = await record('Pod');
    await record('ConfigMap');
    await create(configMap('owned', {}, ownedBy(await create(idle('j', 3)))));
    await until('ConfigMap', 'owned', Boolean);
    await untilGone('ConfigMap', 'owned');
    await untilGone('Job', 'j');
    assert.deepEqual(versions, []);
  },

  async 'a raised deadline is honoured, and only the Job of that UID takes it'(context) {
    const { create, merge, get, until, untilGone } = context;
    const { uid } = (await create(idle('raised', 4))).metadata;
    const patch = { metadata: { uid }, spec: { activeDeadlineSeconds: 600 } };
    await merge('Job', 'raised', patch);
    await create(idle('left', 5));
    await until('Job', 'left', Boolean);
    await refused(merge('Job', 'left', patch), 422, 'Invalid');
    await untilGone('Job', 'left');
    assert.equal((await get('Job', 'raised')).status.conditions, undefined);
  },

  async 'it does not take a pod that it merely owns for one of its own'({ create, merge, get, until }) {
    const owner = await create(idle('j', 600));
    const { metadata, ...owned } = pod('owned', container('main'), UNSCHEDULABLE);
    await create({ ...owned, metadata: { ...metadata, ...ownedBy(owner) } });
    await merge('Job', 'j', { spec: { suspend: true } });
    await until('Job', 'j', holds('Suspended'));
    assert.deepEqual((await get('Pod', 'owned'))?.metadata.ownerReferences, ownedBy(owner).ownerReferences);
  },

  async 'an object is collected if its owner was gone before it was created'({ create, remove, record, untilAll }) {
    const { versions } = await record('ConfigMap');
    const owner = await create(idle('j', 600));
    await remove(owner);
    await create(configMap('late', {}, ownedBy(owner)));
    const isLate = ({ metadata }) => metadata.name === 'late';
    await untilAll('ConfigMap', (all) => versions.some(isLate) && !all.some(isLate));
  },
};
