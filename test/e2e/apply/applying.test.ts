// What holds for client-side and server-side apply alike.
import assert from 'node:assert/strict';
import { ApiError } from '../../../src/kube/errors.js';
import { customKind } from '../../support/custom-kind.js';
import { configMap, deployment, secret, server, service } from '../../support/objects.js';
import { writerBox } from '../../support/writer.js';

const idle = (options = {}) => deployment('web', { ...options, spec: { paused: true, ...options.spec } });
const decoded = ({ data = {} }) => Object.fromEntries(Object.entries(data).map(([key, value]) => [key, atob(value)]));

for (const method of ['client-side', 'server-side']) {
  describe(`${method} apply`, () => {
    let box;
    const write = async (manifest, fields) => (await box.write(manifest, { method, ...fields })).object;
    beforeEach(async () => {
      box = await writerBox({ forceConflicts: true });
    });

    it('removes the keys that left stringData, and only those', async () => {
      await write(secret('db', { a: '1', b: '2' }));
      assert.deepEqual(decoded(await write(secret('db', { a: '1', c: '3' }))), { a: '1', c: '3' });
      await box.edit(secret('db'), { stringData: { theirs: '4' } });
      await box.assertSettled(secret('db', { a: '1', c: '3' }), { method });
      assert.deepEqual(decoded(await write(secret('db'))), { theirs: '4' });
    });

    it('keeps the live count when replicas is dropped', async () => {
      await write(idle({ spec: { replicas: 3 } }));
      for (const replicas of [undefined, null]) {
        const open = idle({ release: `${replicas}`, spec: { replicas } });
        assert.equal((await box.preview(open, { method })).object.spec.replicas, 3);
        assert.equal((await write(open)).spec.replicas, 3);
        await box.assertSettled(open, { method });
      }
    });

    it('tells TCP and UDP on one port apart', async () => {
      const [tcp, udp, http] = [
        ['tcp', 53, 'TCP'],
        ['udp', 53, 'UDP'],
        ['http', 80, 'TCP'],
      ];
      for (const ports of [[tcp], [tcp, udp], [udp], [tcp, http, udp], [udp, http, tcp], [tcp]]) {
        const dns = service('dns', {
          ports: ports.map(([name, port, protocol]) => ({ name, port, ...(protocol === 'UDP' && { protocol }) })),
        });
        assert.deepEqual(
          (await write(dns)).spec.ports.map(({ name, port, protocol }) => [name, port, protocol]),
          ports,
        );
        await box.assertSettled(dns, { method });
      }
    });

    it('removes only its own labels and annotations when all are dropped', async () => {
      const theirs = { labels: { theirs: '1' }, annotations: { theirs: '1' } };
      await write(configMap('app', {}, { labels: { ours: '1' }, annotations: { ours: '1' } }));
      await box.edit(configMap('app'), { metadata: theirs });
      const { labels, annotations } = (await write(configMap('app', {}, { annotations: null }))).metadata;
      assert.deepEqual([labels, annotations.theirs, annotations.ours], [theirs.labels, '1', undefined]);
    });

    it("restores a custom resource's declared field, and keeps what was added", async () => {
      const { widget } = await customKind();
      await write(widget('w', { size: 1 }));
      await box.edit(widget('w'), { metadata: { annotations: { note: 'mine' } }, spec: { size: 9 } }, 'merge');
      const { spec, metadata } = await write(widget('w', { size: 1 }));
      assert.deepEqual([spec, metadata.annotations.note], [{ size: 1 }, 'mine']);
    });

    it("empties a custom resource's mapping", async () => {
      const { definition, widget } = await customKind({ install: false });
      const limits = { type: 'object', additionalProperties: { type: 'integer' } };
      definition.spec.versions[0].schema.openAPIV3Schema.properties = {
        spec: { type: 'object', properties: { limits } },
      };
      await write(definition);
      await write(widget('w', { limits: { cpu: 1 } }));
      assert.deepEqual((await write(widget('w', { limits: {} }))).spec, { limits: {} });
      await box.assertSettled(widget('w', { limits: {} }), { method });
    });

    it('gives a variable that is listed twice its last value', async () => {
      for (const pairs of ['A=1', 'A=1 B=2 A=3', 'A=1 B=2 A=4', 'B=2 A=1', 'A=5 A=5']) {
        const env = pairs.split(' ').map((pair) => ({ name: pair[0], value: pair[2] }));
        const manifest = idle({ containers: server({ env }) });
        const stored = (await write(manifest)).spec.template.spec.containers[0].env;
        const last = env.filter((item) => item === env.findLast(({ name }) => name === item.name));
        assert.deepEqual(stored, method === 'client-side' ? env : last);
        await box.assertSettled(manifest, { method });
      }
    });

    it('writes stamps, and counts a missing or different one as a change', async () => {
      const stamped = (value) => ({ stamps: { labels: { set: value }, annotations: { owner: value } } });
      await write(configMap('app'));
      for (const value of ['a', 'b']) {
        const { metadata } = await write(configMap('app'), stamped(value));
        assert.deepEqual([metadata.labels.set, metadata.annotations.owner], [value, value]);
        assert.doesNotMatch(Object.values(metadata.annotations).join(), /owner/);
        await box.assertSettled(configMap('app'), { method, ...stamped(value) });
      }
    });

    it('copes with an object that changed, went or appeared after the plan', async () => {
      const wanted = configMap('app', { a: '1', b: '2' });
      const whileAbsent = await box.plan(wanted, { method });
      await box.apply(configMap('app', { a: '0', old: '0' }));
      assert.deepEqual((await box.writer.write(whileAbsent)).object.data, wanted.data);

      const beforeDrift = await box.plan(configMap('app', { a: '1', b: '3' }), { method });
      await box.edit(wanted, { data: { a: 'drift' } });
      assert.deepEqual((await box.writer.write(beforeDrift)).object.data, { a: '1', b: '3' });

      await box.kubectl('delete', 'configmap/app');
      const made = method === 'client-side' ? 'created' : 'serverside-applied';
      assert.equal((await box.writer.preview(beforeDrift)).action, made);
      const { action, object } = await box.writer.write(beforeDrift);
      assert.deepEqual([action, object.data], [made, { a: '1', b: '3' }]);
    });

    it('names what is wrong with a Secret, and none of its values', async () => {
      const marker = 'hunter2hunter2';
      const good = secret('db', { password: marker });
      for (const exists of [false, true]) {
        if (exists) await write(secret('db', { password: 'old' }));
        for (const [bad, reason] of [
          [{ ...good, imutable: true }, /unknown field "imutable"/],
          [{ ...good, stringData: { password: marker, pin: 86753091 } }, /stringData/],
          [{ ...good, stringData: { 'bad key': marker } }, /bad key/],
        ]) {
          for (const act of [box.preview, box.write]) {
            const error = await act(bad, { method }).then(assert.fail, (error) => error);
            assert(error instanceof ApiError, error);
            assert.match(error.message, reason);
            const shown = JSON.stringify([error.message, error.problems, error.causes]);
            for (const value of [marker, btoa(marker), '86753091']) assert(!shown.includes(value), shown);
          }
        }
      }
    });

    it('sends nothing once the signal has fired', async () => {
      const writer = box.writerWith({ signal: AbortSignal.abort(new Error('stop')) });
      await assert.rejects(writer.write(await box.plan(configMap('app'), { method })), /stop/);
      assert.deepEqual(box.requests, []);
    });
  });
}
