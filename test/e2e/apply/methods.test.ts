import assert from 'node:assert/strict';
import { LAST_APPLIED, lastAppliedOf, readLastApplied } from '../../../src/apply/merge/last-applied.js';
import { ApiError } from '../../../src/kube/errors.js';
import { TimeoutError } from '../../../src/model/errors.js';
import { configMap, deployment, job, service } from '../../support/objects.js';
import { writerBox } from '../../support/writer.js';

const suspended = (script) => job('report', script, { spec: { suspend: true } });
const held = (data) => configMap('held', data, { finalizers: ['example.com/hold'] });
const release = { metadata: { finalizers: null } };

describe('create', () => {
  it('sends the object, its drawn name, its stamps and its record in one request', async () => {
    const box = await writerBox();
    const manifest = { ...configMap(), metadata: { generateName: 'run-' } };
    const write = await box.plan(manifest, {
      method: 'create',
      name: 'run-x7k2p',
      stamps: { labels: { task: 'yes' } },
    });
    const { action, object } = await box.writer.write(write);

    assert.deepEqual([action, box.requests], ['created', ['create']]);
    assert.deepEqual([object.metadata.name, object.metadata.labels], ['run-x7k2p', { task: 'yes' }]);
    assert.deepEqual(readLastApplied(object).metadata, {
      annotations: {},
      generateName: 'run-',
      namespace: box.namespace,
    });
  });

  it('leaves an existing object alone, even one that appeared after the plan', async () => {
    const box = await writerBox();
    const early = await box.plan(configMap('seed', { by: 'davit' }), { method: 'create' });
    await box.apply(configMap('seed', { by: 'someone' }));

    const { action, object } = await box.writer.write(early);
    assert.deepEqual([action, object.data], ['unchanged', { by: 'someone' }]);
    await box.assertSettled(configMap('seed', { by: 'davit' }), { method: 'create' });
  });

  it('gives an object too large for the record one that only names it', async () => {
    const box = await writerBox();
    const big = (letter) => configMap('big', { text: letter.repeat(300_000) });
    const { object } = await box.write(big('a'), { method: 'create' });
    assert.deepEqual(Object.keys(readLastApplied(object)), ['apiVersion', 'kind', 'metadata']);
    assert.equal((await box.write(big('a'), { method: 'replace' })).action, 'unchanged');
    assert.equal((await box.write(big('b'), { method: 'replace' })).action, 'replaced');
  });
});

describe('replace', () => {
  const method = 'replace';

  it('removes what others added, in one request with the record', async () => {
    const box = await writerBox();
    assert.equal((await box.write(configMap('app'), { method })).action, 'created');
    await box.assertSettled(configMap('app'), { method });
    await box.edit(configMap('app'), { data: { extra: '1' } });

    const write = await box.plan(configMap('app'), { method });
    const { action, object } = await box.writer.write(write);
    assert.deepEqual([action, box.requests, object.data], ['replaced', ['replace'], { key: 'value' }]);
    assert.equal(object.metadata.annotations[LAST_APPLIED], lastAppliedOf(write.object));
  });

  it('keeps what the cluster assigned', async () => {
    const box = await writerBox();
    const claim = {
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: { name: 'data' },
      spec: { accessModes: ['ReadWriteOnce'], storageClassName: '', resources: { requests: { storage: '1Mi' } } },
    };
    const open = deployment('web', { spec: { replicas: undefined, paused: true } });
    for (const [manifest, change, kept] of [
      [service('web', { type: 'NodePort' }), {}, ({ spec }) => [spec.clusterIP, spec.ports]],
      [suspended('true'), {}, ({ spec }) => [spec.selector, spec.template]],
      [claim, { spec: { volumeName: 'disk' } }, ({ spec, metadata }) => [spec.volumeName, metadata.finalizers]],
      [open, { spec: { replicas: 3 } }, ({ spec }) => spec.replicas],
    ]) {
      await box.write(manifest, { method });
      const before = await box.edit(manifest, change);
      const labelled = { ...manifest, metadata: { ...manifest.metadata, labels: { release: '2' } } };
      const { action, object } = await box.write(labelled, { method });
      assert.deepEqual([action, kept(object)], ['replaced', kept(before)]);
    }
  });
});

describe('replace-force', () => {
  const method = 'replace-force';

  it('previews without writing, then makes a new object', async () => {
    const box = await writerBox();
    const first = await box.write(suspended('echo 1'), { method });
    const preview = await box.preview(suspended('echo 2'), { method });
    assert.equal((await box.live(suspended())).metadata.uid, first.object.metadata.uid);
    const second = await box.write(suspended('echo 2'), { method });

    assert.deepEqual([first.action, preview.action, second.action], ['created', 'replaced', 'replaced']);
    assert.notEqual(second.object.metadata.uid, first.object.metadata.uid);
    assert.equal(preview.object.metadata.name, 'report');
    assert.deepEqual(preview.object.spec.template.spec, second.object.spec.template.spec);
    assert.equal((await box.write(suspended('echo 2'), { method })).action, 'replaced');
  });

  it('deletes nothing when the new manifest is bad', async () => {
    const box = await writerBox();
    const { object } = await box.write(configMap('app'));
    for (const act of [box.preview, box.write]) {
      await assert.rejects(act(configMap('app', { 'bad key': '' }), { method }), (error) => {
        assert(error instanceof ApiError);
        assert.match(error.message, /"app" is invalid/);
        return error.causes[0].field === 'data[bad key]';
      });
    }
    assert.deepEqual(await box.live(configMap('app')), object);
  });

  it('is not put off by the quota and the node port that the old object holds', async () => {
    const box = await writerBox();
    const { object } = await box.write(service('web', { type: 'NodePort' }));
    const pinned = service('web', { type: 'NodePort', clusterIP: object.spec.clusterIP, ports: object.spec.ports });
    assert.deepEqual((await box.preview(pinned, { method })).object.spec.ports, object.spec.ports);

    await box.kubectl('create', 'quota', 'one', '--hard=services=1');
    await box.kubectl('wait', 'quota/one', '--for=jsonpath={.status.used.services}=1', '--timeout=120s');
    assert.equal((await box.write(pinned, { method })).action, 'replaced');
  });

  it('does not delete an object that the plan never saw', async () => {
    const box = await writerBox();
    await box.write(configMap('app'));
    const early = await box.plan(configMap('app'), { method });
    await box.write(configMap('app', { by: 'someone' }), { method });

    await assert.rejects(box.writer.write(early), /someone else created it/);
    await assert.rejects(box.writer.write({ ...early, live: undefined }), /someone else created it/);
    assert.deepEqual((await box.live(configMap('app'))).data, { by: 'someone' });
  });
});

describe('an object that is being deleted', () => {
  for (const method of ['client-side', 'server-side', 'create', 'replace', 'replace-force']) {
    it(`is awaited and made anew by ${method}`, async () => {
      const box = await writerBox();
      const { object: old } = await box.write(held({ v: '1' }), { method });
      const stale = await box.plan(held({ v: '2' }), { method });
      await box.cluster.delete(stale.type, { namespace: box.namespace, name: 'held' }, { uid: old.metadata.uid });
      const same = await box.plan(held({ v: '1' }), { method });

      assert.notEqual((await box.writer.preview(same)).action, 'unchanged');
      for (const write of method === 'create' ? [same] : [same, stale]) {
        await assert.rejects(box.writerWith({ timeoutMs: 50 }).write(write), (error) => {
          assert.match(error.message, /still being deleted.*example\.com\/hold/);
          return error instanceof TimeoutError;
        });
      }

      const writing = box.writer.write(same);
      await box.edit(held(), release);
      const { object } = await writing;
      await box.edit(held(), release);
      assert.notEqual(object.metadata.uid, old.metadata.uid);
      assert.deepEqual([object.data, object.metadata.deletionTimestamp], [{ v: '1' }, undefined]);
    });
  }
});
