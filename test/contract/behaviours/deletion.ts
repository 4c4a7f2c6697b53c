import assert from 'node:assert/strict';
import { refused } from '../context.js';
import { claim, configMap, deployment, UNSCHEDULABLE } from '../objects.js';

const HELD = { finalizers: ['test.io/hold'] };
const RELEASE = { metadata: { finalizers: null } };
const isDeleting = ({ metadata }) => metadata.deletionTimestamp;

function ownedBy(...owners) {
  const reference = ({ apiVersion, kind, metadata: { name, uid } }) => ({
    apiVersion,
    kind,
    name,
    uid,
    blockOwnerDeletion: true,
  });
  return { ownerReferences: owners.map(reference) };
}

export const deletion = {
  async 'it spares an object of another UID or version'({ create, merge, remove, get }) {
    const first = await create(configMap('a'));
    await merge('ConfigMap', 'a', { data: { key: 'other' } });
    await refused(remove(first, { resourceVersion: first.metadata.resourceVersion }), 409, 'Conflict');
    await remove(first);
    await remove(first);
    const second = await create(configMap('a'));
    await remove(first);
    assert.deepEqual(await get('ConfigMap', 'a'), second);
  },

  async 'a finalizer holds an object and its name'({ create, merge, remove, get }) {
    await remove(await create(configMap('a', {}, HELD)));
    assert.ok(isDeleting(await get('ConfigMap', 'a')));
    assert.match((await refused(create(configMap('a')), 409, 'AlreadyExists')).message, /^object is being deleted/);
    assert.ok(isDeleting(await merge('ConfigMap', 'a', { data: { key: 'other' } })));
    await merge('ConfigMap', 'a', RELEASE);
    assert.equal(await get('ConfigMap', 'a'), undefined);
  },

  async 'in the background, the owner goes first and all that it owns follows'(context) {
    const { create, remove, get, untilAll } = context;
    const web = await create(deployment('web', { pod: UNSCHEDULABLE }));
    await untilAll('Pod', (pods) => pods.length === 1);
    await remove(web);
    assert.equal(await get('Deployment', 'web'), undefined);
    await untilAll('Pod', (pods) => pods.length === 0);
    await untilAll('ReplicaSet', (replicaSets) => replicaSets.length === 0);
  },

  async 'in the foreground, the owner waits for its dependents, but not for one with another owner'(context) {
    const { create, merge, remove, get, until, untilGone } = context;
    const [owner, other] = [await create(configMap('owner')), await create(configMap('other'))];
    await create(configMap('held', {}, { ...HELD, ...ownedBy(owner) }));
    await create(configMap('shared', {}, ownedBy(owner, other)));
    await until('ConfigMap', 'shared', Boolean);
    await remove(owner, { propagation: 'Foreground' });
    await until('ConfigMap', 'held', isDeleting);
    const waiting = await get('ConfigMap', 'owner');
    await merge('ConfigMap', 'held', RELEASE);
    assert.deepEqual(waiting.metadata.finalizers, ['foregroundDeletion']);
    await untilGone('ConfigMap', 'owner');
    const shared = await until('ConfigMap', 'shared', ({ metadata }) => metadata.ownerReferences.length === 1);
    assert.equal(shared.metadata.ownerReferences[0].name, 'other');
  },

  async 'a claim that no pod uses loses its finalizer'({ create, remove, until, untilGone }) {
    const stored = await create(claim('data'));
    assert.deepEqual(stored.metadata.finalizers, ['kubernetes.io/pvc-protection']);
    assert.equal((await until('PersistentVolumeClaim', 'data', Boolean)).status.phase, 'Pending');
    await remove(stored);
    await untilGone('PersistentVolumeClaim', 'data');
  },
};
