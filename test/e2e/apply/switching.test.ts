// Moving an object between kubectl, qbec and the two kinds of apply.
import assert from 'node:assert/strict';
import { gzipSync } from 'node:zlib';
import {
  appliedServerSide,
  fitsInLastApplied,
  hasCorruptLastApplied,
  LAST_APPLIED,
} from '../../../src/apply/merge/last-applied.js';
import { customKind } from '../../support/custom-kind.js';
import { configMap, deployment, secret, server, service } from '../../support/objects.js';
import { content, writerBox } from '../../support/writer.js';

const SERVER = { method: 'server-side' };
const QBEC = 'qbec.io/last-applied';
const paused = (containers, spec) => deployment('web', { containers, spec: { paused: true, ...spec } });

describe('from client-side to server-side apply', () => {
  for (const [kind, field, type] of [
    ['Deployment', 'strategy', 'Recreate'],
    ['StatefulSet', 'updateStrategy', 'OnDelete'],
  ]) {
    it(`takes a ${kind} from the default strategy to ${type}, and back`, async () => {
      const box = await writerBox();
      const using = (strategy) => ({ ...deployment('web', { spec: { replicas: 0, [field]: strategy } }), kind });
      await box.write(using(undefined), SERVER);
      const preview = await box.preview(using({ type }), SERVER);
      const { object } = await box.write(using({ type }), SERVER);
      assert.deepEqual([preview.object.spec[field], object.spec[field]], [{ type }, { type }]);
      await box.assertSettled(using({ type }), SERVER);
      assert.equal((await box.write(using(undefined), SERVER)).object.spec[field].type, 'RollingUpdate');
    });
  }

  it('takes over from kubectl: no conflict, and dropped fields go at once', async () => {
    const box = await writerBox();
    const exec = { readinessProbe: { exec: { command: ['true'] } } };
    const before = [
      configMap('app', { a: '1', b: '2' }),
      secret('db', { a: '1', b: '2' }),
      service('web', { ports: [{ name: 'http', port: 80 }] }),
      paused(server({ env: ['1', '2'].map((value) => ({ name: 'TWICE', value })) }), { replicas: 3 }),
    ];
    const after = [
      [configMap('app', { a: '3' }), ({ data }) => data, { a: '3' }],
      [secret('db', { a: '3' }), ({ data }) => data, { a: btoa('3') }],
      [service('web', { ports: [{ name: 'http', port: 81 }] }), ({ spec }) => spec.ports.map(({ port }) => port), [81]],
      [
        paused(server({ ...exec, env: [{ name: 'TWICE', value: '2' }] }), { replicas: undefined }),
        ({ spec: { replicas, template } }) => [
          replicas,
          template.spec.containers[0].env,
          template.spec.containers[0].readinessProbe.tcpSocket,
        ],
        [3, [{ name: 'TWICE', value: '2' }], undefined],
      ],
    ];
    await box.apply(before);

    for (const [manifest, part, expected] of after) {
      box.requests.length = 0;
      const preview = await box.preview(manifest, SERVER);
      assert.deepEqual(
        box.requests.filter((request) => !request.endsWith('(dry run)')),
        [],
      );
      const { action, object } = await box.write(manifest, SERVER);
      assert.deepEqual([action, part(object)], ['serverside-applied', expected]);
      assert.deepEqual(content(preview.object), content(object));
      assert(appliedServerSide(object, 'davit') && !object.metadata.annotations?.[LAST_APPLIED]);
      await box.assertSettled(manifest, SERVER);
    }
  });

  it('names each real conflict, and writes nothing until it is forced', async () => {
    const box = await writerBox();
    const wanted = configMap('app', { a: '2', b: '2', c: '2' });
    await box.write(configMap('app', { a: '1' }));
    const before = await box.edit(wanted, { data: { b: '1', c: '1' } });
    const message =
      'data.b is managed by "someone"; data.c is managed by "someone". ' +
      'Remove them from the manifest, or pass --force-conflicts to take them over.';

    for (const act of [box.preview, box.write])
      await assert.rejects(act(wanted, SERVER), { name: 'DavitError', message });
    assert.deepEqual(await box.live(wanted), before);

    const forced = await box.writerWith({ forceConflicts: true }).write(await box.plan(wanted, SERVER));
    assert.deepEqual(forced.object.data, wanted.data);
    await box.edit(wanted, { data: { a: '3' } });
    await assert.rejects(box.preview(wanted, SERVER), /^DavitError: data\.a is managed by "someone"\. Remove it /);
  });

  it('claims an object whose values already match, so that a later drop counts', async () => {
    const box = await writerBox();
    await box.kubectl('create', 'configmap', 'app', '--from-literal=key=value');
    assert.equal((await box.preview(configMap('app'), SERVER)).action, 'serverside-applied');
  });

  it('refuses a repeated variable whose first value is read', async () => {
    const box = await writerBox();
    const env = ['/bin', '$(PATH):/opt'].map((value) => ({ name: 'PATH', value }));
    await assert.rejects(box.preview(paused(server({ env })), SERVER), /containers\[0\]\.env lists "PATH" twice/);
    assert.deepEqual(box.requests, []);
  });

  it('carries a CRD that has grown to 700 kB', async () => {
    const box = await writerBox();
    const { definition } = await customKind({ install: false });
    await box.write(definition);
    const big = structuredClone(definition);
    const fields = Array.from({ length: 700 }, (_, i) => [`f${i}`, { type: 'string', description: 'x'.repeat(1000) }]);
    big.spec.versions[0].schema.openAPIV3Schema.properties = Object.fromEntries(fields);

    assert.deepEqual([fitsInLastApplied(definition), fitsInLastApplied(big)], [true, false]);
    const { object } = await box.write(big, SERVER);
    assert.deepEqual(object.spec.versions, big.spec.versions);
    await box.assertSettled(big, SERVER);
    assert.deepEqual((await box.write(definition)).object.spec.versions, definition.spec.versions);
  });
});

describe('from server-side to client-side apply', () => {
  it('removes dropped fields in one write, and keeps those of others', async () => {
    const box = await writerBox({ fieldManager: 'ci' });
    await box.write(configMap('app', { a: '1', b: '2' }, { labels: { ours: '1' } }), SERVER);
    await box.edit(configMap('app'), { data: { theirs: '1' } });
    box.requests.length = 0;

    const { action, object } = await box.write(configMap('app', { a: '3' }));
    assert.deepEqual([action, box.requests], ['configured', ['patch']]);
    assert.deepEqual([object.data, object.metadata.labels], [{ a: '3', theirs: '1' }, undefined]);
    assert(!appliedServerSide(object, 'ci'));
    assert.match(await box.apply(configMap('app', { a: '3' })), /unchanged/);
  });
});

describe('kubectl after a client-side write', () => {
  for (const flags of [[], ['--server-side']]) {
    it(`changes and drops fields with ${['apply', ...flags].join(' ')}`, async () => {
      const box = await writerBox();
      await box.write(configMap('app', { a: '1', b: '2' }));
      await box.apply(configMap('app', { a: '3' }), ...flags);
      assert.deepEqual((await box.live(configMap('app'))).data, { a: '3' });
    });
  }
});

describe("qbec's record", () => {
  const recordOf = (key) => JSON.stringify(configMap('app', { kept: '1', [key]: '1' }));
  const kubectl = { [LAST_APPLIED]: recordOf('kubectl') };
  const qbec = { [QBEC]: gzipSync(recordOf('qbec')).toString('base64') };
  const data = { kept: '1', kubectl: '1', qbec: '1' };

  async function withRecords(box, name, annotations) {
    const { type, object } = await box.plan(configMap(name, data, { annotations }));
    return box.cluster.create(type, object, { fieldManager: 'qbec' });
  }

  for (const engine of ['native', 'kubectl']) {
    it(`is the base only where kubectl's is absent, and goes in the same write (${engine} engine)`, async () => {
      const box = await writerBox({ engine });
      for (const [name, annotations, left] of [
        ['neither', {}, ['kept', 'kubectl', 'qbec']],
        ['kubectl', kubectl, ['kept', 'qbec']],
        ['qbec', qbec, ['kept', 'kubectl']],
        ['both', { ...kubectl, ...qbec }, ['kept', 'qbec']],
        ['corrupt', { [QBEC]: 'bm90IGd6aXA=' }, ['kept', 'kubectl', 'qbec']],
        ['corrupt-kubectl', { [LAST_APPLIED]: '{"data', ...qbec }, ['kept', 'kubectl', 'qbec']],
        ['corrupt-alone', { [LAST_APPLIED]: '{"data' }, ['kept', 'kubectl', 'qbec']],
      ]) {
        assert.equal(hasCorruptLastApplied(await withRecords(box, name, annotations)), name.startsWith('corrupt'));
        box.requests.length = 0;
        const { object } = await box.write(configMap(name, { kept: '1' }));
        assert.deepEqual(
          [name, Object.keys(object.data), Object.keys(object.metadata.annotations)],
          [name, left, [LAST_APPLIED]],
        );
        assert.equal(box.requests.length, 1);
      }
    });
  }

  it('is taken over by a server-side apply too', async () => {
    const box = await writerBox();
    await withRecords(box, 'app', qbec);
    const { object } = await box.write(configMap('app', { kept: '2' }), SERVER);
    assert.deepEqual([object.data, object.metadata.annotations], [{ kept: '2' }, undefined]);
  });
});
